#include "lang/lower/written_out.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <span>

namespace bridle::lang {
namespace {

using typed::Expr;

class Counter {
 public:
  Counter(const ir::Kernel& kernel, const Limits& limits) : kernel_(kernel), limits_(limits) {}

  void call(const typed::Function& function, Span span) {
    if (const auto known = functions_.find(&function); known != functions_.end())
      return spend(known->second, span);
    const std::uint64_t before = total_;
    for (const typed::Local& local : function.locals) spend(slots(local.type), span);
    visit(function.body);
    functions_[&function] = total_ - before;
  }

 private:
  void spend(std::uint64_t operations, Span span) {
    require_few_written_out(total_ += operations, limits_, span);
  }

  // A scalar was counted with the source's operations.
  std::uint64_t slots(const Type* type) {
    if (type == nullptr || type->is_scalar()) return 0;
    const auto [found, is_new] = slots_.try_emplace(type);
    if (is_new) found->second = slots_of(type);
    return found->second;
  }

  // First operands are followed without recursing, since a sum may be as long as the source.
  void visit(const Expr* expr) {
    for (bool is_whole = true; expr != nullptr; expr = expr->operands.empty() ? nullptr : expr->operands[0]) {
      if (is_whole && expr->gives == typed::Gives::value) spend(slots(expr->type), expr->span);
      visit_itself(*expr);
      for (std::size_t k = 1; k < expr->operands.size(); ++k) visit(expr->operands[k]);
      visit(expr->limit);
      is_whole = expr->kind != Expr::Kind::path && expr->kind != Expr::Kind::assign;
    }
  }

  void visit_itself(const Expr& expr) {
    using Kind = Expr::Kind;
    if (expr.kind == Kind::local || expr.kind == Kind::cell) spend(expr.type->columns - 1, expr.span);
    if (expr.kind == Kind::call) call(*expr.callee, expr.span);
    if (expr.kind == Kind::path) visit_steps(expr);
    if (expr.kind == Kind::apply) {
      const bool is_product =
          expr.builtin->signature == Signature::geometry && expr.type->kind == Type::Kind::matrix;
      spend(slots(expr.operands[0]->type) * (is_product ? expr.type->length : 1), expr.span);
    }
    if (expr.kind == Kind::add) {
      const ir::Declared& collector = kernel_.declared[expr.index];
      const bool is_exact = collector.kind == Declaration::Kind::scatter &&
                            kernel_.tables[collector.first].combine == ir::Combine::add_carrying;
      spend(std::uint64_t{expr.operands.back()->type->values} * (is_exact ? 1 + price::add_exactly : 1),
            expr.span);
    }
  }

  // A computed index into a column that is held becomes a select for each of its scalars.
  void visit_steps(const Expr& path) {
    bool is_computed = false;
    for (const typed::Step& step : path.parts->steps) {
      is_computed = is_computed || (step.index != nullptr && !step.index->is_constant());
      visit(step.index);
    }
    const Expr& root = *path.operands[0];
    if (is_computed && root.kind != Expr::Kind::cell)
      spend(std::min(slots(root.type), std::uint64_t{Column::most_held} * path.type->columns), path.span);
  }

  const ir::Kernel& kernel_;
  const Limits& limits_;
  std::uint64_t total_ = 0;
  std::map<const typed::Function*, std::uint64_t> functions_;
  std::map<const Type*, std::uint32_t> slots_;
};

}  // namespace

void require_few_written_out(std::uint64_t operations, const Limits& limits, Span span) {
  if (operations <= limits.operations) return;
  throw Mistake{
      span,
      fmt::format("with its vectors, records and tables written out, the kernel has more than {} operations",
                  limits.operations),
      "use a loop where code repeats"};
}

void require_few_written_out(const typed::Function& entry, const ir::Kernel& kernel, const Limits& limits) {
  Counter(kernel, limits).call(entry, entry.body->span);
}

}  // namespace bridle::lang
