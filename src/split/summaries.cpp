// A table's summary is its words. That of a `reduce` or `scan` is blocks of the one tree, as Leaves packs
// them.
#include "split/split.hpp"

#include "collect/tables.hpp"
#include "runtime/guarded.hpp"
#include "runtime/internals.hpp"
#include "runtime/results.hpp"
#include "runtime/transfers.hpp"
#include "runtime/views.hpp"

#include <algorithm>

namespace bridle::split {
namespace {

using Kind = Declaration::Kind;
using runtime::bytes_of;
using runtime::guarded;

Array packed_copy(const ArrayView& view) {
  const Array copy(view.type, view.shape);
  runtime::Transfers transfers;
  transfers.pack(view, copy.data());
  transfers.run(collect::in_turn);
  return copy;
}

class Collector {
 public:
  Collector(const Kernel& handle, std::string_view name)
      : kernel_(Internals::state(handle)->checked),
        declared_(find(name)),
        words_(declared_.kind == Kind::reduce ? kernel_.reductions[declared_.first]
                                              : *runtime::collector_of(kernel_, declared_, 0)) {}

  Array merged(std::span<const ArrayView> summaries) const {
    if (declared_.kind != Kind::scatter) return runtime::array_of(blocks_in(summaries).packed(0));
    const Array table = copy_of_cells(summaries.front());
    for (const ArrayView& summary : summaries.subspan(1)) {
      if (summary.shape != table.shape()) refuse();
      collect::merge_table(words_, bytes_of(table), bytes_of(copy_of_cells(summary)).data());
    }
    return table;
  }

  Array result_of(const ArrayView& summary) const {
    if (declared_.kind == Kind::scatter) return decoded(copy_of_cells(summary));
    const Field& field = declared_.fields.front();
    const Array result(field.type, field.shape);
    runtime::decode_total(declared_, field.type, blocks_in({&summary, 1}).total(0, words_), bytes_of(result));
    return result;
  }

  Array summary_of_leaves(std::uint64_t first, const ArrayView& leaves) const {
    collect::Leaves blocks;
    add_blocks(blocks, first, copy_of_cells(leaves), [](std::span<std::byte>) {});
    return runtime::array_of(blocks.packed(0));
  }

  Array running_values(std::uint64_t first, const ArrayView& leaves, const ArrayView& before) const {
    collect::Leaves blocks = blocks_in({&before, 1});
    const Array cells = copy_of_cells(leaves);
    add_blocks(blocks, first, cells, [&](std::span<std::byte> block) {
      collect::scan_block(words_, block, blocks.totals(0), collect::in_turn);
    });
    return decoded(cells);
  }

 private:
  const ir::Declared& find(std::string_view name) const {
    const auto found = std::ranges::find(kernel_.declared, name, &Declaration::name);
    if (found == kernel_.declared.end() ||
        (found->kind != Kind::reduce && found->kind != Kind::scatter && found->kind != Kind::scan))
      fail(Status::bad_input, "the kernel has no `reduce`, `scatter` or `scan` named `{}`", name);
    return *found;
  }

  [[noreturn]] void refuse() const {
    fail(Status::bad_input, "this is not what a portion gives for `{}`", declared_.name);
  }

  Array copy_of_cells(const ArrayView& cells) const {
    if (cells.type != ir::stored_type(words_.type) || cells.shape.size() < 2 ||
        cells.shape.back() != words_.width)
      refuse();
    return packed_copy(cells);
  }

  collect::Leaves blocks_in(std::span<const ArrayView> summaries) const {
    collect::Leaves blocks;
    for (const ArrayView& summary : summaries) {
      if (summary.type != DataType::u64) refuse();
      blocks.add_packed(0, words_, packed_copy(summary).values<ir::Bits>());
    }
    return blocks;
  }

  // `visit` may change a block's cells, and sees `blocks` without it.
  template <class Visit>
  void add_blocks(collect::Leaves& blocks, std::uint64_t first, const Array& cells,
                  const Visit& visit) const {
    const std::uint64_t each = cell_bytes(words_);
    collect::for_each_block(
        first, cells.shape().front(), collect::largest_block, [&](std::uint64_t start, std::uint64_t count) {
          const auto block = bytes_of(cells).subspan((start - first) * each, count * each);
          collect::Words total = collect::fold(words_, block);
          visit(block);
          blocks.add(0, words_, start, std::countr_zero(count), std::move(total));
        });
  }

  Array decoded(const Array& cells) const {
    const Field& field = declared_.fields.front();
    const Shape shape = runtime::concatenated({cells.shape().begin(), cells.shape().end() - 1}, field.shape);
    const bool is_in_place = runtime::words_fit(words_, field);
    const Array values = is_in_place ? Internals::make_array(field.type, shape, Internals::memory_of(cells))
                                     : Array(field.type, shape);
    runtime::decode_words(declared_, field.type, bytes_of(cells), bytes_of(values), collect::in_turn);
    return values;
  }

  const ir::Kernel& kernel_;
  const ir::Declared& declared_;
  const ir::Collector& words_;
};

}  // namespace

Array summary_of_leaves(const Kernel& kernel, std::string_view scan, std::uint64_t first,
                        const ArrayView& leaves) {
  return guarded([&] { return Collector(kernel, scan).summary_of_leaves(first, leaves); });
}

Array merged(const Kernel& kernel, std::string_view name, std::span<const ArrayView> summaries) {
  if (summaries.empty()) fail(Status::bad_input, "there is nothing to merge");
  return guarded([&] { return Collector(kernel, name).merged(summaries); });
}

Array result_of(const Kernel& kernel, std::string_view name, const ArrayView& summary) {
  return guarded([&] { return Collector(kernel, name).result_of(summary); });
}

Array running_values(const Kernel& kernel, std::string_view scan, std::uint64_t first,
                     const ArrayView& leaves, const ArrayView& before) {
  return guarded([&] { return Collector(kernel, scan).running_values(first, leaves, before); });
}

}  // namespace bridle::split
