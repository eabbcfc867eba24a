// Prints each function's worst error, or a hash of its results. docs/maths.md says how to use it.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <stdexcept>

#include "fingerprint.hpp"
#include "worst_error.hpp"

namespace bridle::maths {
namespace {

std::uint32_t parse_stride(std::string_view text) {
  std::uint32_t stride = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), stride);
  if (error != std::errc() || end != text.end() || stride == 0) {
    throw std::invalid_argument(fmt::format("the stride must be from 1 to 2^32 - 1, not {}", text));
  }
  return stride;
}

/// Words name types and functions. Where none of a kind is named, all of that kind are taken.
std::vector<Subject> choose(std::vector<Subject> all, std::span<char*> words) {
  std::vector<std::string_view> types;
  std::vector<std::string_view> names;
  for (const std::string_view word : words) {
    const bool is_type = word == "f32" || word == "f64";
    if (!is_type && std::ranges::count(all, word, &Subject::name) == 0) {
      throw std::invalid_argument(fmt::format("this mode has no function named {}", word));
    }
    (is_type ? types : names).push_back(word);
  }
  const auto leaves_out = [](const auto& chosen, std::string_view word) {
    return !chosen.empty() && std::ranges::count(chosen, word) == 0;
  };
  std::erase_if(all, [&](const Subject& subject) {
    return leaves_out(types, name(subject.type)) || leaves_out(names, subject.name);
  });
  if (all.empty()) throw std::invalid_argument("none of these functions has that type");
  return all;
}

void print_hashes(const std::string& device, std::uint32_t stride, std::span<char*> words) {
  std::vector<Subject> all = maths_subjects();
  for (const Subject& subject : random_subjects()) all.push_back(subject);
  Runtime runtime;
  for (const Subject& subject : choose(all, words)) {
    fmt::print("{:13}  {}  {:016x}\n", subject.name, name(subject.type),
               fingerprint(runtime, subject, stride, device));
    std::fflush(stdout);
  }
}

/// Whether every function kept its bound.
bool print_errors(const std::string& device, std::uint32_t stride, std::span<char*> words) {
  const std::vector<Subject> chosen = choose(maths_subjects(), words);
  Runtime runtime;
  bool kept = true;
  fmt::print("function  type  bound  worst  at\n");
  for (const Subject& subject : chosen) {
    const Function& function = function_named(subject.name);
    const auto search = subject.type == DataType::f32 ? worst_error<float> : worst_error<double>;
    const WorstError worst = search(runtime, function, stride, device);
    const bool within = worst.ulp <= function.bound;
    fmt::print("{:8}  {:4}  {:5}  {:5.3f}  {}{}\n", subject.name, name(subject.type), function.bound,
               worst.ulp, worst.arguments, within ? "" : "  OVER THE BOUND");
    std::fflush(stdout);
    kept = kept && within;
  }
  return kept;
}

int sweep(std::span<char*> arguments) {
  const std::string_view mode = arguments.size() < 3 ? "" : arguments[0];
  if (mode != "error" && mode != "hash") {
    throw std::invalid_argument("usage: maths_sweep error|hash DEVICE STRIDE [f32|f64] [FUNCTION...]");
  }
  const std::uint32_t stride = parse_stride(arguments[2]);
  if (mode == "error") return print_errors(arguments[1], stride, arguments.subspan(3)) ? 0 : 1;
  print_hashes(arguments[1], stride, arguments.subspan(3));
  return 0;
}

}  // namespace
}  // namespace bridle::maths

int main(int argc, char** argv) {
  try {
    return bridle::maths::sweep(std::span(argv + 1, argv + argc));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
