#include "generator/reduce.hpp"

#include <algorithm>
#include <cctype>
#include <string_view>

namespace bridle::test {
namespace {

constexpr auto none = std::string_view::npos;

bool opens(char letter) { return letter == '(' || letter == '[' || letter == '{'; }
bool closes(char letter) { return letter == ')' || letter == ']' || letter == '}'; }
bool in_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '.';
}

// Just past the first of `ends` outside any bracket that opens from `start` on, or at an unmatched bracket.
std::size_t past(std::string_view text, std::size_t start, std::string_view ends) {
  int depth = 0;
  for (std::size_t at = start; at < text.size(); ++at) {
    depth += (opens(text[at]) ? 1 : 0) - (closes(text[at]) ? 1 : 0);
    if (depth < 0) return at;
    if (depth == 0 && ends.find(text[at]) != none) return at + 1;
  }
  return text.size();
}

// A name, a number or a bracket, with its arguments, indices and fields.
std::size_t term_end(std::string_view text, std::size_t at) {
  while (at < text.size() && (in_word(text[at]) || text[at] == '(' || text[at] == '[')) {
    at = in_word(text[at]) ? at + 1 : past(text, at, ")]");
  }
  return at;
}

class Reducer {
 public:
  Reducer(Sample& sample, const StillFails& still_fails) : sample_(sample), still_fails_(still_fails) {}

  // From the end, so that a variable's uses go before its `let` is tried.
  void drop_statements() {
    for (std::size_t at = sample_.source.size(); at-- > 0;) {
      const std::string text = sample_.source;
      if (at > 0 && text[at - 1] != '\n' && text[at - 1] != ';' && text.substr(at - 1, 2) != "{ ") continue;
      const std::size_t end = past(text, at, "\n;");
      if (end == at || replace(at, end, "")) continue;
      for (std::size_t open = text.find('{', at); open < end;) {
        const std::size_t close = past(text, open, "}");
        const std::size_t first = open + (text[open + 1] == '\n' ? 2 : 1);
        const std::size_t last = text.find_last_not_of(" \n", close - 2) + 1;
        if (first < last && replace(at, end - 1, text.substr(first, last - first))) break;
        open = text.find('{', close);
      }
    }
  }

  void shorten_terms() {
    for (std::size_t at = 1; at < sample_.source.size(); ++at) {
      while (shorten_term(at)) {
      }
    }
  }

 private:
  // To a constant, or a term inside it.
  bool shorten_term(std::size_t at) {
    const std::string text = sample_.source;
    const std::size_t end = term_end(text, at);
    const std::size_t open = text.find_first_of("([", at);
    if (in_word(text[at - 1]) || closes(text[at - 1]) || open >= end) return false;
    if (replace(at, end, "1") || replace(at, end, "1.0") || replace(at, end, "true")) return true;
    for (std::size_t inner = open + 1; inner < end; ++inner) {
      const std::size_t inner_end = std::min(term_end(text, inner), end);
      if (inner_end > inner && replace(at, end, text.substr(inner, inner_end - inner))) return true;
      inner = inner_end;
    }
    return false;
  }

  bool replace(std::size_t start, std::size_t end, const std::string& text) {
    if (start + text.size() >= end) return false;
    std::string before = sample_.source;
    sample_.source.replace(start, end - start, text);
    if (still_fails_(sample_)) return true;
    sample_.source = std::move(before);
    return false;
  }

  Sample& sample_;
  const StillFails& still_fails_;
};

}  // namespace

Sample reduced(Sample sample, const StillFails& still_fails) {
  for (const Trial& trial : std::vector(sample.trials)) {
    if (!still_fails({sample.source, {trial}})) continue;
    sample.trials = {trial};
    break;
  }
  Reducer reducer(sample, still_fails);
  for (std::size_t before = 0; before != sample.source.size();) {
    before = sample.source.size();
    reducer.drop_statements();
    reducer.shorten_terms();
  }
  return sample;
}

StillFails shows(const Finding& finding, const Runner& runner) {
  const auto first_line = [](const Finding& found) { return found.text.substr(0, found.text.find('\n')); };
  return [=](const Sample& sample) {
    const auto devices =
        finding.device == reference_name ? std::vector<std::string>{} : std::vector{finding.device};
    return std::ranges::any_of(compare(sample, devices, runner).findings, [&](const Finding& found) {
      return found.kind == finding.kind && found.device == finding.device &&
             (found.kind != Finding::Kind::refusal || first_line(found) == first_line(finding));
    });
  };
}

}  // namespace bridle::test
