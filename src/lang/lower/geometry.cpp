#include "lang/lower/geometry.hpp"

#include "base/failure.hpp"

#include <algorithm>
#include <iterator>

namespace bridle::lang {
namespace {

using ir::Op;
using ir::Value;
using ir::Values;

// Each costs what its operations would in the source.
class Formulas {
 public:
  Formulas(ir::Builder& builder, unsigned size) : builder_(builder), size_(size) {}

  Computed compute(Geometry geometry, const Values& a, const Values& b) {
    Values values = formula(geometry, a, b);
    return {std::move(values), price_};
  }

 private:
  Values formula(Geometry geometry, const Values& a, const Values& b) {
    switch (geometry) {
      case Geometry::dot: return {dot(a, b)};
      case Geometry::cross: return each([&](unsigned k) { return minor(a, b, (k + 1) % 3, (k + 2) % 3); });
      case Geometry::length: return {length(a)};
      case Geometry::distance: return {length(each([&](unsigned k) { return emit(Op::sub, {a[k], b[k]}); }))};
      case Geometry::normalize: return normalize(a);
      case Geometry::transpose: return transpose(a);
      case Geometry::product: return product(a, b);
      case Geometry::none: break;
    }
    broken("a built-in has no formula");
  }

  Value emit(Op op, Values operands) {
    price_ += info(op).price;
    return builder_.emit(op, std::move(operands));
  }

  template <class Make>
  Values each(Make make) const {
    Values values;
    for (unsigned k = 0; k < size_; ++k) values.push_back(make(k));
    return values;
  }

  Value dot(const Values& a, const Values& b) {
    Value sum = emit(Op::mul, {a[0], b[0]});
    for (unsigned k = 1; k < size_; ++k) sum = emit(Op::fma, {a[k], b[k], sum});
    return sum;
  }

  // Without fma, so that a vector crossed with itself is zero.
  Value minor(const Values& a, const Values& b, unsigned j, unsigned k) {
    return emit(Op::sub, {emit(Op::mul, {a[j], b[k]}), emit(Op::mul, {a[k], b[j]})});
  }

  Value length(const Values& a) { return emit(Op::sqrt, {dot(a, a)}); }

  Values normalize(const Values& a) {
    const Value zero = builder_.constant(ir::Type::f32, 0);
    const Value size = length(a);
    const Value is_zero = builder_.emit(Op::eq, {size, zero});
    return each([&](unsigned k) { return builder_.select(is_zero, zero, emit(Op::div, {a[k], size})); });
  }

  Values row(const Values& matrix, unsigned r) const {
    return each([&](unsigned c) { return matrix[c * size_ + r]; });
  }

  Values transpose(const Values& matrix) {
    Values rows;
    for (unsigned r = 0; r < size_; ++r) std::ranges::copy(row(matrix, r), std::back_inserter(rows));
    price_ += size_ * size_ * price::copy;
    return rows;
  }

  // A vector is a row on the left, and a column on the right.
  Values product(const Values& a, const Values& b) {
    Values values;
    for (auto start = b.begin(); start != b.end(); start += size_) {
      const Values column(start, start + size_);
      for (unsigned r = 0; r < a.size() / size_; ++r)
        values.push_back(dot(a.size() == size_ ? a : row(a, r), column));
    }
    return values;
  }

  ir::Builder& builder_;
  unsigned size_;
  unsigned price_ = 0;
};

}  // namespace

Computed compute_geometry(ir::Builder& builder, Geometry geometry, const Values& a, const Values& b,
                          unsigned size) {
  return Formulas(builder, size).compute(geometry, a, b);
}

}  // namespace bridle::lang
