#include "backend/llvm/outbox.hpp"

#include "backend/llvm/block.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

namespace bridle::cpu {
namespace {

// The most that an emitter holds without having taken room for it.
constexpr std::uint64_t untaken_bytes = std::uint64_t{1} << 20;
// Part after part fills this much. Large pages cost far fewer page faults than each part's own small ones.
constexpr std::uint64_t shelf_bytes = std::uint64_t{16} << 20;
// A smaller piece is copied out, so that it does not keep a whole shelf.
constexpr std::uint64_t least_shared_cells = 4096;
// So that a log usually stays in the cache.
constexpr std::uint64_t most_logged_elements = 2048;
constexpr std::uint64_t most_logged_ops = std::uint64_t{1} << 24;

std::vector<std::uint64_t> cell_bytes_of(const std::vector<ir::Buffer>& columns, bool tagged) {
  std::vector<std::uint64_t> bytes(columns.size());
  std::ranges::transform(columns, bytes.begin(), &ir::Buffer::cell_bytes);
  if (tagged) bytes.push_back(sizeof(EmitCursor::Tag));
  return bytes;
}

std::uint64_t value_bytes(const Blueprint& blueprint, std::size_t emitter) {
  return std::max<std::uint64_t>(row_bytes(blueprint.kernel.emitters[emitter]), 1);
}

// A size that is known here makes each copy one instruction.
template <class Size>
void place_cells(std::byte* to, const std::byte* from, std::span<const EmitCursor::Tag> tags,
                 std::vector<std::uint64_t> places, Size size) {
  for (std::size_t k = 0; k < tags.size(); ++k)
    std::memcpy(to + places[tags[k]]++ * size, from + k * size, size);
}

}  // namespace

std::vector<Array> Shelf::copied(std::uint64_t capacity, std::uint64_t count) const {
  std::vector<Array> copies;
  for (std::size_t k = 0; k < cell_bytes_.size(); ++k) {
    copies.push_back(zeroed_bytes(capacity * cell_bytes_[k]));
    std::copy_n(starts_[k], count * cell_bytes_[k], bytes_of(copies.back()));
  }
  return copies;
}

void Shelf::reserve(std::uint64_t wanted, std::uint64_t count) {
  if (wanted <= capacity_) return;
  wanted = std::max(wanted, 2 * count);
  columns_ = copied(wanted, count);
  std::ranges::transform(columns_, starts_.begin(), bytes_of);
  given_ = 0;
  capacity_ = wanted;
  leases_ = std::make_shared<std::atomic<std::uint64_t>>(0);
}

void Shelf::rewind() {
  if (given_ == 0 || *leases_ != 0) return;
  std::ranges::transform(columns_, starts_.begin(), bytes_of);
  capacity_ += std::exchange(given_, 0);
}

void Shelf::give(collect::Emitted& piece) {
  if (piece.count < least_shared_cells) {
    piece.columns = copied(piece.count, piece.count);
    return;
  }
  ++*leases_;
  piece.lease = {nullptr, [leases = leases_](void*) { --*leases; }};
  piece.columns = columns_;
  piece.first_cell = given_;
  for (std::size_t k = 0; k < starts_.size(); ++k) starts_[k] += piece.count * cell_bytes_[k];
  given_ += piece.count;
  capacity_ -= piece.count;
}

Outbox::Outbox(const Blueprint& blueprint, std::size_t emitter, const backend::Job& job,
               backend::Tally& tally)
    : emitter_(emitter),
      width_(blueprint.kernel.emitters[emitter].size()),
      in_order_(blueprint.in_order[emitter]),
      lanes_(blueprint.shape.lanes()),
      value_bytes_(value_bytes(blueprint, emitter)),
      room_(*job.room),
      tally_(tally),
      shelf_cells_(job.elements + lanes_),
      ordered_(cell_bytes_of(blueprint.kernel.emitters[emitter], false)),
      log_(cell_bytes_of(blueprint.kernel.emitters[emitter], true)) {
  columns = in_order_ ? ordered_.starts() : log_.starts();
  make_room = [](EmitCursor* cursor) noexcept { static_cast<Outbox*>(cursor)->extend_log(); };
  if (!in_order_) log_.reserve(lanes_, 0);
}

std::uint64_t Outbox::most_in_call(const Blueprint& blueprint, std::size_t emitter, const backend::Job& job) {
  if (blueprint.in_order[emitter]) return untaken_bytes / value_bytes(blueprint, emitter);
  return std::min(most_logged_elements, most_logged_ops / std::max<std::uint64_t>(job.element_worst_case, 1));
}

void Outbox::begin_part(std::uint64_t first_element) {
  first_element_ = first_element;
  ordered_.rewind();
}

void Outbox::begin_call(std::uint64_t elements) {
  if (in_order_) make_space(elements + lanes_);
}

// What is on a full shelf stays there, as a piece of its own.
void Outbox::make_space(std::uint64_t more) {
  if ((in_order_ ? count : sorted_) + more <= ordered_.capacity()) return;
  hand_over();
  const std::uint64_t cells = std::max(more, std::min(shelf_cells_, shelf_bytes / value_bytes_));
  if (more > ordered_.capacity()) ordered_.reserve(cells, 0);
  shelf_cells_ = 2 * cells;
}

void Outbox::account() {
  if (failure_ || !room_.take((count - accounted_) * value_bytes_)) count = sorted_ = 0;
  accounted_ = count;
}

void Outbox::extend_log() noexcept {
  account();
  try {
    log_.reserve(count + 2 * lanes_, count);
  } catch (...) {
    failure_ = std::current_exception();
    account();
  }
  limit = std::min(log_.capacity() - lanes_, count + untaken_bytes / value_bytes_);
}

// A counting sort by element, which keeps each element's values in the order of the program.
void Outbox::sort_log(std::uint64_t elements) {
  const std::span tags(reinterpret_cast<const Tag*>(log_.starts()[width_]), count);
  make_space(count);
  places_.assign(elements, 0);
  for (const Tag tag : tags) ++places_[tag];
  std::exclusive_scan(places_.begin(), places_.end(), places_.begin(), sorted_);
  for (std::size_t k = 0; k < width_; ++k) {
    const auto place = [&](auto size) {
      place_cells(ordered_.starts()[k], log_.starts()[k], tags, places_, size);
    };
    const std::uint64_t size = log_.cell_bytes(k);
    if (size == 4) {
      place(std::integral_constant<std::uint64_t, 4>());
    } else if (size == 8) {
      place(std::integral_constant<std::uint64_t, 8>());
    } else {
      place(size);
    }
  }
  sorted_ += std::exchange(count, 0);
  accounted_ = 0;
}

void Outbox::end_call(std::uint64_t elements) {
  if (failure_) std::rethrow_exception(failure_);
  account();
  if (in_order_ || count == 0) return;
  sort_log(elements);
  limit = std::min(limit, untaken_bytes / value_bytes_);
}

void Outbox::hand_over() {
  const std::uint64_t values = std::exchange(in_order_ ? count : sorted_, 0);
  if (in_order_) accounted_ = 0;
  if (values > 0) ordered_.give(tally_.emitted.emplace_back(emitter_, first_element_, values));
}

}  // namespace bridle::cpu
