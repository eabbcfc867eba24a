// A name's first letter gives its type, and its length its shape.
#include "target.hpp"

#include <bridle/formula.hpp>

#include <vector>

namespace bridle::fuzz {

void take(std::string_view bytes) {
  const Formula formula(bytes);
  const Shape shapes[] = {{2, 1, 3}, {3}, {}, {4, 1}, {0, 1, 1}};
  std::vector<Array> arrays;
  Arguments values;
  for (const std::string& name : formula.names()) {
    const auto type = static_cast<DataType>(static_cast<unsigned char>(name.front()) %
                                            (static_cast<unsigned>(DataType::f64) + 1));
    values.inputs[name] =
        arrays.emplace_back(some_values(type, shapes[name.size() % std::size(shapes)])).view();
  }
  const BoundFormula bound = formula.bind(small_runtime(), values);
  const Report report =
      small_runtime().run(bound.kernel, bound.arguments, {.device = "interp", .origin = Origin::ai});
  require(report["result"].type() == bound.type && report["result"].shape() == bound.shape,
          "the result is as foretold");
}

}  // namespace bridle::fuzz
