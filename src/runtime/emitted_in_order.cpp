#include "runtime/emitted_in_order.hpp"

#include "runtime/views.hpp"

#include <algorithm>
#include <utility>

namespace bridle::runtime {
namespace {

// With this many values, a column is far larger than what it takes to keep it.
constexpr std::uint64_t least_piece_values = 4096;

}  // namespace

void EmittedInOrder::add(backend::Range ran, std::vector<collect::Emitted> pieces) {
  if (kernel_.emitters.empty() || ran.count == 0) return;
  early_.emplace(ran.first, Early{ran.first + ran.count, std::move(pieces)});
  for (auto part = early_.begin(); part != early_.end() && part->first == next_element_;
       part = early_.erase(part)) {
    next_element_ = part->second.end;
    for (collect::Emitted& piece : part->second.pieces) append(std::move(piece));
  }
}

void EmittedInOrder::append(collect::Emitted piece) {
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
    const std::uint64_t bytes = kernel_.emitters[piece.emitter][k].cell_bytes();
    const auto values = bytes_of(piece.columns[k]).subspan(piece.first_cell * bytes, piece.count * bytes);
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
  for (std::size_t emitter = 0; emitter < gathered_.size(); ++emitter) seal(emitter);
  return std::move(pieces_);
}

}  // namespace bridle::runtime
