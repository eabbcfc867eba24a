// The generated function, and its loop over groups.
#include "backend/llvm/emit.hpp"

#include "backend/llvm/emit_body.hpp"

#include <llvm/IR/Module.h>

#include <optional>
#include <utility>

namespace bridle::cpu {
namespace {

using llvm::Value;

llvm::Function* declare(const std::string& symbol, const SlotLayout& layout, llvm::Module& module) {
  llvm::IRBuilder<> types(module.getContext());
  llvm::Type* word = types.getInt32Ty();
  llvm::Type* wide = types.getInt64Ty();
  auto* type = llvm::FunctionType::get(
      wide, {types.getPtrTy(), wide, word, word, word, wide, types.getPtrTy()}, false);
  auto* function = llvm::Function::Create(type, llvm::Function::ExternalLinkage, symbol, module);
  llvm::AttrBuilder slots(module.getContext());
  slots.addAttribute(llvm::Attribute::NoAlias).addAttribute(llvm::Attribute::ReadOnly);
  slots.addDereferenceableAttr(8 * layout.size()).addAlignmentAttr(8);
  function->addParamAttrs(static_cast<unsigned>(Parameter::slots), slots);
  function->addFnAttr(llvm::Attribute::NoUnwind);
  function->addFnAttr("prefer-vector-width", "512");
  function->addFnAttr("min-legal-vector-width", "512");
  function->addFnAttr("probe-stack", "inline-asm");
  // Or LLVM may spill vectors across cache lines.
  function->addFnAttr("stackrealign");
  function->addFnAttr(llvm::Attribute::getWithStackAlignment(module.getContext(), llvm::Align(cache_line)));
  return function;
}

class Emitter {
 public:
  Emitter(const Blueprint& blueprint, llvm::Function& function)
      : frame_(blueprint, function),
        rows_(find_rows(frame_.values)),
        lines_(group_, frame_.values, rows_),
        memory_(frame_, lines_) {}

  void run() {
    for (std::size_t k = 0; k < frame_.blueprint.uniforms.size(); ++k) {
      const ir::Value uniform = frame_.blueprint.uniforms[k];
      frame_.values.set(uniform, {group_.unpack(uniform.type, frame_.number_in(k))});
    }
    Value* live_lanes = frame_.argument(Parameter::live_lanes);
    const Parts lanes = group_.rising(code_.getInt32(0));
    const Parts live = group_.spread({live_lanes});
    frame_.active = frame_.live = group_.mask(group_.each(
        [&](unsigned part) { return group_.held(code_.CreateICmpSLT(lanes[part], live[part])); }));
    frame_.is_whole = code_.CreateICmpEQ(live_lanes, code_.getInt32(group_.shape.lanes()));
    frame_.work = group_.variable({code_.getInt64(0)});
    const Parts done = group_.variable({code_.getInt64(0)});
    Value* width = code_.getInt64(group_.shape.lanes());
    Value* end =
        code_.CreateMul(code_.CreateZExt(frame_.argument(Parameter::groups), code_.getInt64Ty()), width);
    const Search search{group_.variable({code_.getInt64(Lines::Stretch::most_lanes)}),
                        group_.variable({code_.getTrue()})};

    llvm::BasicBlock* next_group = group_.new_block("group");
    frame_.finish = group_.new_block("finish");
    group_.fall_into(next_group);
    Value* offset = group_.read(done)[0];
    group_.write(done, {code_.CreateAdd(offset, advance(offset, code_.CreateSub(end, offset), search))});
    group_.leave_if(code_.CreateICmpNE(group_.read(done)[0], end), next_group);
    group_.fall_into(frame_.finish);
    code_.CreateRet(group_.read(frame_.work)[0]);
  }

 private:
  // Variables, for finding smooth stretches with few tries.
  struct Search {
    Parts reach;    // The most lanes to try.
    Parts is_wary;  // The last group was rough, so the next may be too.
  };

  Value* element_at(Value* offset) { return code_.CreateAdd(frame_.argument(Parameter::first), offset); }

  void emit_group(Value* offset, const Lines::Stretch* stretch = nullptr, Value* distance = nullptr) {
    frame_.offset = offset;
    frame_.first_element = element_at(offset);
    frame_.values.forget_body();
    lines_.begin_group(frame_.first_element, stretch != nullptr ? code_.getTrue() : frame_.is_whole);
    if (stretch != nullptr) {
      lines_.assume(*stretch, distance);
      for (std::size_t k = 0; k < stretch->rows.size(); ++k)
        frame_.values.set(rows_.numbers[k], {stretch->rows[k]});
    }
    memory_.begin_group(stretch, has_stretches_ && stretch == nullptr);
    emit_body(frame_, lines_, memory_);
    frame_.watch_between_groups();
  }

  Value* least(Value* a, Value* b) { return code_.CreateBinaryIntrinsic(llvm::Intrinsic::umin, a, b); }

  // Rounded down, but one at least.
  Value* whole_groups(Value* lanes) {
    const std::uint64_t width = group_.shape.lanes();
    return code_.CreateBinaryIntrinsic(llvm::Intrinsic::umax, code_.CreateAnd(lanes, ~(width - 1)),
                                       code_.getInt64(width));
  }

  // Stops a group short of the row's end, where a stencil meets its edge.
  Value* lanes_to_try(Value* offset, Value* left, const Search& search) {
    Value* width = code_.getInt64(group_.shape.lanes());
    Value* lanes = least(group_.read(search.reach)[0], left);
    if (rows_.length) {
      Value* length = whole_number(*rows_.length);
      Value* in_row = code_.CreateSub(length, code_.CreateURem(element_at(offset), length));
      lanes =
          least(lanes, whole_groups(code_.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, in_row, width)));
    }
    return code_.CreateSelect(group_.read(search.is_wary)[0], width, lanes);
  }

  // A static integer as an i64 that is not 0.
  Value* whole_number(ir::Value value) {
    return code_.CreateBinaryIntrinsic(llvm::Intrinsic::umax,
                                       code_.CreateZExt(frame_.values.get(value)[0], code_.getInt64Ty()),
                                       code_.getInt64(1));
  }

  // Runs a stretch or one group, and gives its lanes. The reach doubles while stretches are smooth. When one
  // is not, nothing is run until it has shrunk to one group.
  Value* advance(Value* offset, Value* left, const Search& search) {
    Value* width = code_.getInt64(group_.shape.lanes());
    Value* lanes = lanes_to_try(offset, left, search);
    const std::optional<Lines::Stretch> stretch = lines_.foresee(element_at(offset), lanes);
    has_stretches_ = stretch.has_value();
    if (!stretch) {
      emit_group(offset);
      return width;
    }
    const Parts taken = group_.variable({code_.getInt64(0)});
    const auto smooth = [&] {
      emit_stretch(*stretch, offset, lanes);
      group_.write(taken, {lanes});
      group_.write(search.reach, {least(code_.CreateShl(group_.read(search.reach)[0], 1),
                                        code_.getInt64(Lines::Stretch::most_lanes))});
      group_.write(search.is_wary, {code_.getFalse()});
    };
    const auto shrink = [&] { group_.write(search.reach, {whole_groups(code_.CreateLShr(lanes, 2))}); };
    const auto one_group = [&] {
      emit_group(offset);
      group_.write(taken, {width});
      group_.write(search.is_wary, {code_.getTrue()});
    };
    const auto rough = [&] { group_.either(code_.CreateICmpEQ(lanes, width), false, one_group, shrink); };
    group_.either(code_.CreateAnd(stretch->is_smooth, frame_.is_whole), false, smooth, rough);
    return group_.read(taken)[0];
  }

  void emit_stretch(const Lines::Stretch& stretch, Value* offset, Value* lanes) {
    const Parts done = group_.variable({code_.getInt64(0)});
    llvm::BasicBlock* next_group = group_.new_block("smooth");
    group_.fall_into(next_group);
    Value* distance = group_.read(done)[0];
    auto usual_spreads = std::exchange(frame_.values.spreads, rows_.spreads);
    emit_group(code_.CreateAdd(offset, distance), &stretch, distance);
    frame_.values.spreads = std::move(usual_spreads);
    distance = code_.CreateAdd(distance, code_.getInt64(group_.shape.lanes()));
    group_.write(done, {distance});
    group_.leave_if(code_.CreateICmpNE(distance, lanes), next_group);
  }

  Frame frame_;
  llvm::IRBuilder<>& code_ = frame_.code;
  Group& group_ = frame_.group;
  const Rows rows_;
  Lines lines_;
  Memory memory_;
  bool has_stretches_ = false;
};

}  // namespace

void emit(const Blueprint& blueprint, const std::string& symbol, llvm::Module& module) {
  Emitter(blueprint, *declare(symbol, blueprint.layout(), module)).run();
}

}  // namespace bridle::cpu
