#include "runtime/emitted_in_order.hpp"

#include "base/spin.hpp"
#include "runtime/views.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace bridle::runtime {
namespace {

// With this many values, a column is far larger than what it takes to keep it.
constexpr std::uint64_t least_piece_values = 4096;
// With this many, a result repays address space of its own. Each column may then waste a large page.
constexpr std::uint64_t least_reserved_values = 1 << 17;
constexpr std::size_t most_reserved_columns = 16;

}  // namespace

void EmittedInOrder::add(backend::Range ran, std::vector<collect::Emitted> pieces) {
  if (kernel_.emitters.empty() || ran.count == 0) return;
  std::vector<Move> moves;
  {
    const std::unique_lock lock = lock_briefly_held(mutex_);
    early_.emplace(ran.first, Early{ran.first + ran.count, std::move(pieces)});
    for (auto part = early_.begin(); part != early_.end() && part->first == next_element_;
         part = early_.erase(part)) {
      next_element_ = part->second.end;
      for (collect::Emitted& piece : part->second.pieces) append(std::move(piece), moves);
    }
  }
  for (const auto& [piece, place] : moves) {
    for (std::size_t k = 0; k < piece.columns.size(); ++k) {
      const std::uint64_t bytes = kernel_.emitters[piece.emitter][k].cell_bytes();
      const std::span<const std::byte> values = piece.values(k, bytes);
      std::memcpy(results_[piece.emitter].columns[k].whole().data() + place * bytes, values.data(),
                  values.size());
    }
  }
}

std::uint64_t EmittedInOrder::most_values(std::size_t emitter) const {
  return most_bytes_ / std::max<std::uint64_t>(row_bytes(kernel_.emitters[emitter]), 1);
}

void EmittedInOrder::append(collect::Emitted piece, std::vector<Move>& moves) {
  const std::size_t emitter = piece.emitter;
  Result& result = results_[emitter];
  if (result.count + piece.count > most_values(emitter)) return;  // The job has failed.
  const std::uint64_t place = std::exchange(result.count, result.count + piece.count);
  if (!result.columns.empty()) return moves.push_back({std::move(piece), place});
  gather(std::move(piece));
  if (result.count >= least_reserved_values && !std::exchange(result.is_tried, true)) reserve(emitter, moves);
}

// Without the address space, the pieces are joined at the end.
void EmittedInOrder::reserve(std::size_t emitter, std::vector<Move>& moves) {
  std::size_t wanted = kernel_.emitters[emitter].size();
  for (const Result& result : results_) wanted += result.columns.size();
  if (wanted > most_reserved_columns) return;
  std::vector<SparseArray> columns;
  try {
    for (const ir::Buffer& column : kernel_.emitters[emitter]) {
      const std::uint64_t bytes = most_values(emitter) * column.cell_bytes();
      columns.emplace_back(bytes).will_fill(0, bytes);
    }
  } catch (const Error&) {
    return;
  }
  results_[emitter].columns = std::move(columns);
  seal(emitter);
  std::uint64_t place = 0;
  for (collect::Emitted& piece : std::exchange(pieces_, {})) {
    if (piece.emitter != emitter) {
      pieces_.push_back(std::move(piece));
    } else {
      const std::uint64_t first = std::exchange(place, place + piece.count);
      moves.push_back({std::move(piece), first});
    }
  }
}

void EmittedInOrder::gather(collect::Emitted piece) {
  if (piece.count >= least_piece_values) {
    seal(piece.emitter);
    pieces_.push_back(std::move(piece));
    return;
  }
  Gathered& gathered = gathered_[piece.emitter];
  if (gathered.count == 0) gathered.first_element = piece.first_element;
  gathered.count += piece.count;
  gathered.columns.resize(piece.columns.size());
  for (std::size_t k = 0; k < piece.columns.size(); ++k) {
    const auto values = piece.values(k, kernel_.emitters[piece.emitter][k].cell_bytes());
    gathered.columns[k].insert(gathered.columns[k].end(), values.begin(), values.end());
  }
  if (gathered.count >= least_piece_values) seal(piece.emitter);
}

void EmittedInOrder::seal(std::size_t emitter) {
  const Gathered gathered = std::exchange(gathered_[emitter], {});
  if (gathered.count == 0) return;
  collect::Emitted& piece = pieces_.emplace_back(emitter, gathered.first_element, gathered.count);
  for (const std::vector<std::byte>& column : gathered.columns)
    std::ranges::copy(column,
                      bytes_of(piece.columns.emplace_back(DataType::u8, Shape{std::ssize(column)})).begin());
}

std::vector<collect::Emitted> EmittedInOrder::take() {
  for (std::size_t emitter = 0; emitter < gathered_.size(); ++emitter) {
    seal(emitter);
    Result& result = results_[emitter];
    if (result.columns.empty()) continue;
    collect::Emitted& whole = pieces_.emplace_back(emitter, 0, result.count);
    for (std::size_t k = 0; k < result.columns.size(); ++k) {
      const std::uint64_t bytes = result.count * kernel_.emitters[emitter][k].cell_bytes();
      whole.columns.push_back(result.columns[k].piece(0, DataType::u8, {static_cast<std::int64_t>(bytes)}));
    }
  }
  return std::move(pieces_);
}

}  // namespace bridle::runtime
