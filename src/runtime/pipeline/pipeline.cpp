#include "runtime/pipeline/pipeline.hpp"

#include "base/failure.hpp"
#include "lang/suggest.hpp"
#include "runtime/binding_steps.hpp"
#include "runtime/compiled_kernel.hpp"
#include "runtime/pipeline/fuse.hpp"

#include <algorithm>
#include <ranges>
#include <set>

namespace bridle::runtime {
namespace {

using Kind = Declaration::Kind;
using lang::ticked;

constexpr std::size_t most_stages = 1024;

bool may_fail(const ir::Kernel& kernel) {
  bool may = false;
  for_each_instruction(kernel.entry.body, [&](const ir::Instruction& each) {
    const ir::Site* site = each.op == ir::Op::locate ? &kernel.sites[each.immediate] : nullptr;
    may |= each.op == ir::Op::fault || each.op == ir::Op::emit ||
           (site != nullptr && site->edge == ir::Edge::fault && !site->own_input);
  });
  return may;
}

// Of a record, what follows its own name.
std::string_view member_of(const Declaration& declared, const Field& field) {
  return std::string_view(field.name).substr(declared.name.size());
}

const Field* field_for(const Declaration& declared, std::string_view member) {
  const auto found = std::ranges::find(declared.fields, member,
                                       [&](const Field& field) { return member_of(declared, field); });
  return found == declared.fields.end() ? nullptr : &*found;
}

void require_suitable(const Declaration& result, const Declaration& taker, std::string_view where) {
  const Label given = label_of(result, result.name);
  if (taker.kind == Kind::param && result.kind != Kind::reduce)
    fail(Status::bad_input, "{}, the param {} cannot take {}: only a reduce can set a param", where,
         ticked(taker.name), given);
  for (const Field& field : taker.fields) {
    const Field* source = field_for(result, member_of(taker, field));
    if (source == nullptr)
      fail(Status::bad_input, "{}, {} has nothing for {}", where, given, label_of(taker, field.name));
    if (taker.kind != Kind::param && source->type != field.type) {
      fail(Status::bad_input, "{}, {} is {}, but takes {}, which is {}", where, label_of(taker, field.name),
           name(field.type), label_of(result, source->name), name(source->type));
    }
  }
  if (taker.kind == Kind::inout && taker.fields.size() != result.fields.size())
    fail(Status::bad_input, "{}, {} would lose fields of {}", where, label_of(taker, taker.name), given);
}

template <class Named>
const auto& find_named(const Named& all, const std::string& name, std::string_view what) {
  if (const auto found = all.find(name); found != all.end()) return found->second;
  std::vector<std::string_view> names;
  for (const std::string& each : all | std::views::keys) names.push_back(each);
  const std::string fix = lang::nearest_name_fix(name, names);
  throw Error(Status::bad_input, fmt::format("the pipeline has no {} named {}", what, ticked(name)),
              fix.empty() ? Error::Facts{} : Error::Facts{{"fix", fix}});
}

ir::Declared bare(const ir::Declared& declared) {
  ir::Declared copy{static_cast<const Declaration&>(declared)};
  copy.sizes = declared.sizes;
  return copy;
}

}  // namespace

bool have_same_fields(const Declaration& a, const Declaration& b) {
  return std::ranges::equal(a.fields, b.fields, [](const Field& x, const Field& y) {
    return x.name == y.name && x.type == y.type && x.shape == y.shape;
  });
}

Error in_stage(const Error& error, std::size_t stage, std::optional<std::uint64_t> step) {
  Error::Facts facts = error.facts();
  facts["stage"] = static_cast<std::int64_t>(stage + 1);
  if (step) facts["step"] = static_cast<std::int64_t>(*step + 1);
  const std::string of_step = step ? fmt::format(" of step {}", *step + 1) : "";
  return {error.status(), fmt::format("in stage {}{}: {}", stage + 1, of_step, error.what()),
          std::move(facts)};
}

Pipeline::Pipeline(const std::vector<std::shared_ptr<CompiledKernel>>& kernels,
                   const PipelineOptions& options)
    : repeat(options.repeat) {
  if (kernels.empty() || kernels.size() > most_stages)
    fail(Status::bad_input, "a pipeline has from 1 to {} stages, not {}", most_stages, kernels.size());
  if (repeat == 0) fail(Status::bad_input, "a pipeline is repeated at least once");
  Places latest;
  for (const std::shared_ptr<CompiledKernel>& kernel : kernels) {
    if (kernel->pipeline) fail(Status::bad_input, "stage {} is a pipeline itself", stages.size() + 1);
    const std::vector<ir::Declared>& all = kernel->checked.declared;
    stages.push_back({kernel, std::vector<Port>(all.size()), may_fail(kernel->checked)});
    for (Place place{stages.size() - 1, 0}; place.declared < all.size(); ++place.declared) {
      const ir::Declared& declared = all[place.declared];
      const auto earlier = latest.find(declared.name);
      if (is_taken(declared.kind)) {
        earlier != latest.end() ? wire(place, earlier->second) : take_from_caller(place);
      } else if (earlier != latest.end() && port_at(earlier->second).last_taker == 0) {
        fail(Status::bad_input, "stages {} and {} both give {}, and nothing takes the first",
             earlier->second.stage + 1, place.stage + 1, ticked(declared.name));
      }
      if (is_result(declared.kind)) latest[declared.name] = place;
    }
  }
  show_results(latest, options);
  add_feeds(latest, options);
}

void Pipeline::wire(Place taker, Place source) {
  require_suitable(declared_at(source), declared_at(taker), fmt::format("in stage {}", taker.stage + 1));
  port_at(taker).source = source;
  port_at(source).last_taker = taker.stage;
}

void Pipeline::take_from_caller(Place taker) {
  const ir::Declared& declared = declared_at(taker);
  const auto [entry, is_new] = given_.try_emplace(declared.name, declared_.size());
  if (is_new) return declared_.push_back(bare(declared));
  ir::Declared& known = declared_[entry->second];
  for (const Field& field : declared.fields) {
    const Field* same = field_for(known, member_of(declared, field));
    const bool is_record = field.name != declared.name;
    if ((known.kind == Kind::param) != (declared.kind == Kind::param) ||
        is_record != (known.fields[0].name != known.name) ||
        (same != nullptr && declared.kind != Kind::param && same->type != field.type))
      fail(Status::bad_input, "stage {} gives {} another type than an earlier stage does", taker.stage + 1,
           ticked(field.name));
    if (same == nullptr) known.fields.push_back(field);
  }
}

void Pipeline::show_results(const Places& latest, const PipelineOptions& options) {
  for (const std::string& name : options.keep) port_at(find_named(latest, name, "result")).is_visible = true;
  for (const auto& feed : options.feeds) port_at(find_named(latest, feed.result, "result")).is_visible = true;
  for (Place place{0, 0}; place.stage < stages.size(); place = {place.stage + 1, 0}) {
    for (; place.declared < stages[place.stage].ports.size(); ++place.declared) {
      const ir::Declared& result = declared_at(place);
      if (!is_result(result.kind) || latest.at(result.name).stage != place.stage) continue;
      Port& port = port_at(place);
      const auto given = given_.find(result.name);
      port.is_visible |= port.last_taker == 0 || result.kind == Kind::reduce || given != given_.end();
      if (given == given_.end()) {
        if (port.is_visible)
          declared_.emplace_back(bare(result)).kind = result.kind == Kind::inout ? Kind::output : result.kind;
        continue;
      }
      ir::Declared& updated = declared_[given->second];
      if (updated.kind == Kind::param || !has_domain_shape(result.kind) ||
          !have_same_fields(updated, result)) {
        throw Error(
            Status::bad_input,
            fmt::format("the pipeline is given {}, which {} of stage {} cannot update",
                        label_of(updated, updated.name), label_of(result, result.name), place.stage + 1),
            {{"fix", "rename one of them; a feed can carry it to the next step"}});
      }
      updated.kind = Kind::inout;
    }
  }
}

void Pipeline::add_feeds(const Places& latest, const PipelineOptions& options) {
  std::set<std::string_view> fed;
  for (const auto& [result_name, target_name] : options.feeds) {
    const ir::Declared& result = declared_at(latest.at(result_name));
    const ir::Declared& target = declared_[find_named(given_, target_name, "input or param")];
    if (!fed.insert(target_name).second) fail(Status::bad_input, "{} is fed twice", ticked(target_name));
    require_suitable(result, target, "in a feed");
    for (const Field& field : target.fields)
      feeds.push_back(
          {field_for(result, member_of(target, field))->name, field.name, target.kind == Kind::param});
  }
  for (const ir::Declared& declared : declared_) {
    if (declared.kind != Kind::inout || fed.contains(declared.name)) continue;
    for (const Field& field : declared.fields) feeds.push_back({field.name, field.name});
  }
}

ir::Kernel Pipeline::facade() const { return {.index_type = ir::Type::i64, .declared = declared_}; }

const ir::Declared& Pipeline::declared_at(Place place) const {
  return stages[place.stage].kernel->checked.declared[place.declared];
}

bool Pipeline::outlives(Place result, std::size_t end) const {
  const Port& port = stages[result.stage].ports[result.declared];
  return port.is_visible || port.last_taker >= end;
}

std::shared_ptr<CompiledKernel> Pipeline::kernel_for(std::size_t first, std::size_t end) const {
  if (end == first + 1) return stages[first].kernel;
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<CompiledKernel>& kernel = fused_[{first, end}];
  if (!kernel) kernel = std::make_shared<CompiledKernel>(fuse(*this, first, end));
  return kernel;
}

}  // namespace bridle::runtime
