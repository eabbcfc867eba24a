#pragma once

#include "lang/syntax.hpp"

#include <cstdint>

namespace bridle::lang {

/// Whose source it is. The library has no entry, may use the intrinsics, and its work is not counted.
enum class Author : std::uint8_t { user, library };

/// Finds what each name stands for, which variables are reassigned, and each item's size and uses. Throws
/// Mistake for an unknown name, a name that is used as what it is not, and a jump with nowhere to go.
void resolve(syntax::Module& module, Author author);

}  // namespace bridle::lang
