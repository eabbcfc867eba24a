// Puts what a job's parts emit in order, as they come back. For one thread at a time.
#pragma once

#include "backend/backend.hpp"

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

namespace bridle::runtime {

/// A piece has an allocation for each column, and a job may have millions of parts. So small pieces are
/// joined as soon as all before them are in, which keeps the memory near that of the values themselves.
class EmittedInOrder {
 public:
  /// The kernel must outlive it.
  EmittedInOrder(const ir::Kernel& kernel, std::uint64_t first_element)
      : kernel_(kernel), next_element_(first_element), gathered_(kernel.emitters.size()) {}

  /// For every part, with the elements that it ran.
  void add(backend::Range ran, std::vector<collect::Emitted> pieces);

  /// Once every element is in. Each emitter's pieces are in order.
  std::vector<collect::Emitted> take();

 private:
  struct Early {
    std::uint64_t end;
    std::vector<collect::Emitted> pieces;
  };

  struct Gathered {
    std::uint64_t first_element = 0;
    std::uint64_t count = 0;
    std::vector<std::vector<std::byte>> columns;
  };

  void append(collect::Emitted piece);
  void seal(std::size_t emitter);

  const ir::Kernel& kernel_;
  std::uint64_t next_element_;
  std::map<std::uint64_t, Early> early_;  // By first element.
  std::vector<Gathered> gathered_;        // By emitter.
  std::vector<collect::Emitted> pieces_;
};

}  // namespace bridle::runtime
