// The cpu device: SIMD code made by LLVM's JIT. This header includes none of LLVM's.
#pragma once

#include "backend/backend.hpp"
#include "cache/store.hpp"

#include <cstdint>
#include <memory>
#include <string>

namespace bridle::cpu {

/// Choices that change speed alone. Tests vary them.
struct Tuning {
  std::string
      processor;  ///< One of LLVM's names, such as `x86-64`, that this machine can run. Empty: this machine.
  unsigned vectors = 0;  ///< How many run side by side: 1, 2 or 4. 0: chosen for each kernel.
  bool wide = false;     ///< Lays code out as for AVX-512, with 16 lanes and masks of bits, on any processor.
};

class Cpu final : public backend::Backend {
 public:
  enum class Listing : std::uint8_t { llvm, assembly };

  explicit Cpu(const Tuning& tuning = {}, cache::Store store = cache::Store());
  ~Cpu() override;

  /// Throws `unsupported` for a kernel that is too large.
  std::unique_ptr<backend::Program> compile(const ir::Kernel& kernel,
                                            const backend::Variant& variant) override;
  std::string identity() const override;
  bool mends(const ir::Kernel& kernel) const override;

  std::string list(const ir::Kernel& kernel, const backend::Variant& variant, Listing listing) const;

  std::string description() const;
  static std::string compiler();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bridle::cpu
