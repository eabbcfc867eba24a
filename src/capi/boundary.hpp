// The edge of every C call: it checks what comes in, and lets no exception out.
#pragma once

#include "node.hpp"

#include <bridle/bridle.h>

#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

namespace bridle::capi {

/// The status and report of the exception that is being handled.
bridle_status report_exception(bridle_report** report) noexcept;

/// For a call whose answer is a report: `body` returns it.
template <class Body>
bridle_status answer(bridle_report** report, const Body& body) noexcept {
  try {
    decltype(auto) facts = body();
    if (report != nullptr) *report = publish(node_of(std::forward<decltype(facts)>(facts)));
    return BRIDLE_OK;
  } catch (...) {
    return report_exception(report);
  }
}

/// For a call that reports only a failure.
template <class Body>
bridle_status attempt(bridle_report** error, const Body& body) noexcept {
  try {
    body();
    if (error != nullptr) *error = nullptr;
    return BRIDLE_OK;
  } catch (...) {
    return report_exception(error);
  }
}

[[noreturn]] void refuse_null(std::string_view name);

template <class T>
T& required(T* pointer, std::string_view name) {
  if (pointer == nullptr) refuse_null(name);
  return *pointer;
}

inline std::string_view required_text(const char* text, std::string_view name) {
  return &required(text, name);
}

/// For a call that makes a handle: `body` returns what it holds.
template <class Handle, class Body>
bridle_status create(Handle** handle, std::string_view name, bridle_report** error, const Body& body) {
  return attempt(error, [&] {
    required(handle, name) = nullptr;
    *handle = new Handle(body());
  });
}

void copy_sized(const void* given, void* known, std::size_t known_size, std::string_view name);

/// A size-tagged struct from a program of any age, as this release knows it. The fields that an older one
/// lacks are zero, and those that only a newer one has must be.
template <class Struct>
Struct read_sized(const Struct* given, std::string_view name) {
  // A field that was later put in padding could not be told from rubbish.
  static_assert(std::has_unique_object_representations_v<Struct>);
  Struct known{};
  if (given != nullptr) copy_sized(given, &known, sizeof known, name);
  return known;
}

}  // namespace bridle::capi
