// Random data that suits a kernel's signature.
#pragma once

#include "generator/generate.hpp"
#include "generator/random.hpp"
#include "generator/signature.hpp"
#include "support/job.hpp"

#include <cstdint>

namespace bridle::test {

/// An edge value or any bit pattern with the chance given, and otherwise a moderate one.
Bits random_value(Random& random, DataType type, int edge_percent);

/// About how many values a job's arrays have for each element.
std::int64_t values_per_element(const Signature& signature);

/// Has about so many elements.
Job random_job(Random& random, const Signature& signature, int elements);

/// One for all, since each would take a compile of its own.
void give_random_width(Random& random, std::vector<Trial>& trials);

}  // namespace bridle::test
