#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/values.hpp"
#include "reply/batches.hpp"
#include "reply/reply.hpp"

namespace bridle::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t max_listed_values = 1000;

/// `Json::dump`, but for floats, whose digits it does not always keep to the fewest.
std::string dump(const Json& json) {
  if (json.is_number_float()) return float_text(json.get<double>());
  if (json.is_primitive()) return json.dump(-1, ' ', true, Json::error_handler_t::replace);
  std::string members;
  for (const auto& member : json.items()) {
    if (!members.empty()) members += ", ";
    if (json.is_object()) members += dump(member.key()) + ": ";
    members += dump(member.value());
  }
  return json.is_object() ? "{" + members + "}" : "[" + members + "]";
}

/// JSON has no word for `nan` or `inf`, so they stay strings. An f32 becomes the double with the same digits.
Json value_json(const StoredArray& array, std::size_t index) {
  const std::string text = value_text(array, index);
  return Json::accept(text) ? Json::parse(text) : Json(text);
}

Json result_json(const StoredArray& array, const std::optional<std::string>& file) {
  Json json = {{"type", name(array.type())}, {"shape", array.shape()}};
  if (file) {
    json["file"] = *file;
    return json;
  }
  Json& values = json["values"] = Json::array();
  const std::size_t count = std::min(array.size(), max_listed_values);
  for (std::size_t index = 0; index < count; ++index) values.push_back(value_json(array, index));
  json["abridged"] = count < array.size();
  return json;
}

Json plan_json(const Plan& plan) {
  Json json;
  for (const auto& [key, member] : plan_keys) {
    const Decision& decision = plan.*member;
    Json& made = json[std::string(key)] = {{"choice", decision.choice}, {"reason", decision.reason}};
    for (const auto& figure : decision.figures)
      std::visit([&](const auto& value) { made[figure.first] = value; }, figure.second);
  }
  return json;
}

/// Values are text, since JSON's numbers would not keep them all.
Json trace_json(const Trace& trace) {
  Json steps = Json::array();
  for (const auto& [source, line, operation, value, work] : trace.steps) {
    steps.push_back({{"source", source},
                     {"line", line},
                     {"operation", operation},
                     {"value", std::visit([](auto number) { return fmt::format("{}", number); }, value)},
                     {"work", work}});
  }
  return {{"steps", steps}, {"whole", trace.is_whole}};
}

Json batch_json(const Batch& batch) {
  Json json = {
      {"first", batch.first}, {"elements", batch.elements}, {"bytes", batch.bytes}, {"device", batch.device}};
  if (!batch.error.empty()) json["error"] = batch.error;
  json["stage"] = batch.stage;
  json["start"] = batch.start;
  for (const auto& [name, seconds] : phases_of(batch.seconds)) json["seconds"][name] = seconds;
  return json;
}

Json gpu_json(const GpuInfo& gpu) {
  return {{"memory_total", gpu.memory_total},
          {"memory_budget", gpu.memory_budget},
          {"memory_in_use", gpu.memory_in_use},
          {"workgroup_size", gpu.workgroup_size},
          {"workgroup_count", gpu.workgroup_count},
          {"shared_memory", gpu.shared_memory},
          {"subgroup_size", gpu.subgroup_size},
          {"compute_queues", gpu.compute_queues},
          {"host_access", gpu.host_access},
          {"staging_size", gpu.staging_size},
          {"extensions", gpu.extensions}};
}

Json or_null(const std::optional<std::uint64_t>& figure) { return figure ? Json(*figure) : Json(); }

void add_fields(Json& json, const Ran& ran) {
  const Report& report = ran.report;
  json["work"] = report.work;
  json["elements"] = report.elements;
  json["device"] = report.device;
  json["seconds"] = {{"read", ran.seconds.read},
                     {"open", report.seconds.open},
                     {"compile", ran.compile_seconds()},
                     {"upload", report.seconds.upload},
                     {"run", report.seconds.run},
                     {"device", report.seconds.device},
                     {"download", report.seconds.download},
                     {"write", ran.seconds.reserve + ran.seconds.write}};
  json["batches"] = Json::array();
  for (const Batch& batch : report.batches) json["batches"].push_back(batch_json(batch));
  json["plan"] = plan_json(report.plan());
  if (!report.trace.steps.empty()) json["trace"] = trace_json(report.trace);
  // Appended, since looking a name up would take the square of their number.
  auto& results = (json["results"] = Json::object()).get_ref<Json::object_t&>();
  for (const Result& result : ran.results) {
    for (const Column& column : result.columns)
      results.emplace_back(column.field.name, result_json(column.array, result.file));
  }
  json["warnings"] = ran.warnings;
}

void add_fields(Json& json, const Error& error) {
  json["status"] = name(error.status());
  json["message"] = error.what();
  for (const auto& fact : error.facts()) {
    std::visit([&](const auto& value) { json.emplace(fact.first, value); }, fact.second);
  }
}

void add_fields(Json& json, const Checked& checked) {
  const Estimate& estimate = checked.estimate;
  if (estimate.refusal) add_fields(json, *estimate.refusal);
  json["elements"] = or_null(estimate.elements);
  json["element_worst_case"] = or_null(estimate.element_worst_case);
  json["worst_case"] = or_null(estimate.worst_case);
  json["work_limit"] = or_null(estimate.work_limit);
  json["bytes"] = or_null(estimate.bytes);
  json["lines"] = Json::array();
  for (std::size_t k = 0; k < estimate.lines.size(); ++k) {
    const auto& [source, line, ops] = estimate.lines[k];
    json["lines"].push_back(
        {{"source", source}, {"line", line}, {"ops", ops}, {"text", checked.line_texts[k]}});
  }
  json["missing"] = estimate.missing;
  json["default_limits"] = Json::array();
  for (const Estimate::DefaultLimit& loop : estimate.default_limits) {
    json["default_limits"].push_back({{"line", loop.line}, {"column", loop.column}, {"limit", loop.limit}});
  }
  json["warnings"] = checked.warnings;
}

void add_fields(Json& json, const Plan& plan) { json["plan"] = plan_json(plan); }

void add_fields(Json& json, const std::vector<DeviceInfo>& devices) {
  json["devices"] = Json::array();
  for (const DeviceInfo& device : devices) {
    json["devices"].push_back({{"device", device.device},
                               {"name", device.name},
                               {"kind", device.kind},
                               {"driver", device.driver},
                               {"problem", device.problem.empty() ? Json() : Json(device.problem)},
                               {"findings", device.findings}});
    if (device.gpu) json["devices"].back().update(gpu_json(*device.gpu));
  }
}

void add_fields(Json& json, const std::vector<Probe>& probes) {
  Json all = Json::array();
  for (const Probe& probe : probes) {
    all.push_back({{"device", probe.device},
                   {"clock", probe.clock},
                   {"buffer_bytes", probe.buffer_bytes},
                   {"read_bytes_per_second", probe.read_bytes_per_second},
                   {"write_bytes_per_second", probe.write_bytes_per_second},
                   {"spread", probe.spread},
                   {"upload_bytes_per_second", probe.upload_bytes_per_second},
                   {"download_bytes_per_second", probe.download_bytes_per_second},
                   {"launch_seconds", probe.launch_seconds},
                   {"ops_per_second", probe.ops_per_second}});
  }
  json.update(all.at(0));
  json["probes"] = all;
}

void add_fields(Json& json, const Text& text) { json[text.field] = text.text; }

}  // namespace

std::string json_string(std::string_view text) { return dump(Json(text)); }

std::string as_json(const Reply& reply) {
  Json json = {{"status", "ok"}};
  std::visit([&](const auto& alternative) { add_fields(json, alternative); }, reply);
  return dump(json) + "\n";
}

}  // namespace bridle::cli
