// The reference device. It runs the checked IR, from before any pass, on blocks of lanes, and needs no
// compiling.
#pragma once

#include "backend/backend.hpp"

#include <memory>

namespace bridle::interp {

class Interpreter final : public backend::Backend {
 public:
  std::unique_ptr<backend::Program> compile(const ir::Kernel& kernel,
                                            const backend::Variant& variant) override;
};

/// Runs any form of the kernel's entry, native IR too, by the language's number rules. Both must outlive it.
std::unique_ptr<backend::Program> interpret(const ir::Kernel& kernel, const ir::Function& entry);

}  // namespace bridle::interp
