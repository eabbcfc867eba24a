// Calling libpng from code that throws.
#pragma once

#include <png.h>

#include <csetjmp>
#include <cstdint>
#include <exception>
#include <string>
#include <utility>

#include "base/refuse.hpp"

namespace bridle::cli {

/// What programs that use libpng take by default.
inline constexpr std::int64_t max_png_side = 1'000'000;

/// libpng leaves by longjmp when it fails, so no exception may cross it and no destructor may be skipped.
/// This is its error pointer.
class PngGuard {
 public:
  /// libpng's own failures are thrown with this status, and this before their message.
  PngGuard(Status status, std::string context) : status_(status), context_(std::move(context)) {}

  template <class Step>
  void call(png_structp png, const Step& step) {
    if (setjmp(png_jmpbuf(png))) std::rethrow_exception(failure_);
    step();
  }

  /// For what libpng calls back.
  template <class Step>
  static void called_back(png_structp png, const Step& step) {
    PngGuard& self = of(png);
    try {
      step();
    } catch (...) {
      self.failure_ = std::current_exception();
    }
    if (self.failure_) png_longjmp(png, 1);
  }

  static void on_error(png_structp png, png_const_charp message) {
    called_back(png, [&] { throw Error(of(png).status_, fmt::format("{}: {}", of(png).context_, message)); });
  }

  static void on_warning(png_structp, png_const_charp) {}

 private:
  static PngGuard& of(png_structp png) { return *static_cast<PngGuard*>(png_get_error_ptr(png)); }

  Status status_;
  std::string context_;
  std::exception_ptr failure_;
};

}  // namespace bridle::cli
