// Reads the file as a plain array, and as records with some fields.
#include "files/npy.hpp"
#include "target.hpp"

namespace bridle::fuzz {

void take(std::string_view bytes) {
  const cli::NpyFile file(file_of(bytes));
  file.member_beside("a", {{"a.x", DataType::f32, {}}, {"a.p.y", DataType::f32, {}}});
  for (const char* field : {"a", "a.x", "a.p.y"}) {
    try {
      const ArrayView view = file.view("a", field);
      require(Array::converted(view, DataType::f64).size() * size_of(view.type) <= bytes.size(),
              "the values are in the file");
    } catch (const Error& error) {
      require(error.status() == Status::bad_input, "a wrong file is bad input");
    }
  }
}

}  // namespace bridle::fuzz
