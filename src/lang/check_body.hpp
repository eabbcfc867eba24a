#pragma once

#include "lang/checker.hpp"

namespace bridle::lang {

/// Types one function for these arguments, or a constant's value as if it were a function of none. Throws
/// Mistake.
typed::Function check_body(Checker& checker, const syntax::Item& item,
                           const std::vector<ir::Type>& arguments);

}  // namespace bridle::lang
