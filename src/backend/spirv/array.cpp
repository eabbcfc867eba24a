#include "backend/spirv/array.hpp"

#include "backend/spirv/arithmetic.hpp"
#include "base/failure.hpp"

#include <numeric>

namespace bridle::spirv {

using enum spv::Op;
using ir::Type;

Run::Run(Number address, std::uint32_t stride, std::uint32_t length)
    : module_(address.module()),
      address_(address),
      stride_(stride),
      length_(length),
      piece_bytes_(std::gcd(16U, stride * length)) {}

Id Run::piece_type() const {
  if (piece_bytes_ > 4) return module_.vector_type(piece_bytes_ / 4);
  if (piece_bytes_ == 1) module_.require(spv::Capability::StorageBuffer8BitAccess);
  if (piece_bytes_ == 2) module_.require(spv::Capability::StorageBuffer16BitAccess);
  return module_.declare_type(OpTypeInt, {piece_bytes_ * 8, 0});
}

Words Run::load_piece(std::uint32_t piece) const {
  const Id type = piece_type();
  const Id all = module_.load(type, (address_ + std::uint64_t{piece} * piece_bytes_).id(), piece_bytes_);
  if (piece_bytes_ <= 4) return {piece_bytes_ == 4 ? all : module_.emit(OpUConvert, Type::u32, {all})};
  Words words;
  for (std::uint32_t k = 0; k < piece_bytes_ / 4; ++k) {
    words.push_back(module_.emit(OpCompositeExtract, Type::u32, {all, k}));
  }
  return words;
}

Id Run::load(std::uint32_t index) {
  ensure(index < length_, "a load is outside its cell");
  const std::uint32_t piece = index * stride_ / piece_bytes_;
  const std::uint32_t byte = index * stride_ % piece_bytes_;
  Words& words = loaded_[piece];
  if (words.empty()) words = load_piece(piece);
  if (stride_ == 8) return join_halves(module_, words[byte / 4], words[byte / 4 + 1]);
  if (stride_ == 4 || stride_ == piece_bytes_) return words[byte / 4];
  return module_.emit(OpBitFieldUExtract, Type::u32,
                      {words[byte / 4], module_.u32(byte % 4 * 8), module_.u32(stride_ * 8)});
}

Id Run::make_piece(const Words& values, std::uint32_t piece) const {
  Words words;
  for (std::uint32_t byte = 0; byte < piece_bytes_; byte += stride_) {
    const Id value = values[(piece * piece_bytes_ + byte) / stride_];
    if (stride_ == 8) {
      const Number whole(module_, Type::u64, value);
      words.insert(words.end(), {whole.low().id(), whole.high().id()});
    } else if (byte % 4 == 0) {
      words.push_back(value);
    } else {
      words.back() = module_.emit(OpBitFieldInsert, Type::u32,
                                  {words.back(), value, module_.u32(byte % 4 * 8), module_.u32(stride_ * 8)});
    }
  }
  if (piece_bytes_ == 4) return words[0];
  return module_.emit(piece_bytes_ < 4 ? OpUConvert : OpCompositeConstruct, piece_type(), words);
}

void Run::store(const Words& values) const {
  ensure(values.size() == length_, "a store does not fill its cells");
  for (std::uint32_t piece = 0; piece < stride_ * length_ / piece_bytes_; ++piece) {
    const Id all = make_piece(values, piece);
    module_.store(piece_type(), (address_ + std::uint64_t{piece} * piece_bytes_).id(), piece_bytes_, all);
  }
}

Run Array::run_or_zeros(Number cell, Id valid, bool is_uniform) const {
  if (is_uniform) {
    const Number step = cell.constant(cell_bytes()).only_if(valid).wide();
    return {address_.only_if(valid, address_ - cell_bytes()) + cell.wide() * step, stride_, width_};
  }
  const Number chosen = cell.only_if(valid, ir::all_ones(cell.type()));
  return run(cell.type() == Type::u32 ? chosen.sign_extended() : chosen);
}

}  // namespace bridle::spirv
