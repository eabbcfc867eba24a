// Reads the file in several ways, as the program would for several kernels.
#include "csv/table.hpp"
#include "target.hpp"

#include <vector>

namespace bridle::fuzz {

void take(std::string_view bytes) {
  using enum DataType;
  using Wanted = std::vector<cli::TableInput>;
  static const Wanted ways[] = {
      {{.name = "a", .headings = {"a"}, .owns_file = true}},
      {{.name = "a", .type = f32, .item_shape = {2}, .headings = {"a"}, .owns_file = true}},
      {{.name = "a", .type = i64, .headings = {"a"}, .fill = "0"},
       {.name = "b", .type = f64, .headings = {"b"}, .may_be_absent = true},
       {.name = "c", .type = u8, .headings = {"c"}, .may_be_absent = true, .codes = {"BUY", "SELL"}}},
      {{.name = "b", .headings = {"b"}},
       {.name = "d", .type = boolean, .headings = {"d"}, .may_be_absent = true}}};
  const std::string path = file_of(bytes);
  for (const Wanted& wanted : ways) {
    try {
      cli::Table table(path, wanted, {});
      table.lost_under({{"a", 1}});
      const std::vector<cli::StoredArray> arrays =
          table.read(1, [](const std::string&, DataType type, const Shape& shape) {
            return cli::StoredArray(Array(type, shape));
          });
      for (std::size_t k = 0; k < arrays.size(); ++k)
        require(arrays[k].shape() == table.shape_of(table.found()[k]), "an array is as foretold");
    } catch (const Error& error) {
      require(error.status() == Status::bad_input, "a wrong file is bad input");
    }
  }
}

}  // namespace bridle::fuzz
