// Making and reading the parts of a report.
#include "node.hpp"

#include <algorithm>

namespace bridle::capi {

bridle_report* publish(Node node) {
  node.is_published = true;
  return new Node(std::move(node));
}

Node text(std::string_view text) { return {.kind = BRIDLE_KIND_TEXT, .text = std::string(text)}; }
Node number(std::int64_t number) { return {.kind = BRIDLE_KIND_I64, .number = number}; }
Node number(std::uint64_t number) { return {.kind = BRIDLE_KIND_U64, .number = number}; }
Node number(double number) { return {.kind = BRIDLE_KIND_F64, .number = number}; }

Node status_node(bridle_status status) {
  return {.kind = BRIDLE_KIND_TEXT, .text = bridle_status_name(status), .number = std::int64_t{status}};
}

void add(Node& map, std::string_view key, Node part) {
  if (part.kind == BRIDLE_KIND_ABSENT) return;
  part.key = key;
  map.parts.push_back(std::move(part));
}

Node map(std::initializer_list<Entry> entries) {
  Node node{.kind = BRIDLE_KIND_MAP};
  node.parts.reserve(entries.size());
  for (const Entry& entry : entries) add(node, entry.key, std::move(entry.part));
  return node;
}

namespace {

template <class T>
T read_number(const Node* node, T otherwise) {
  const auto read = [&]<class Stored>(const Stored* stored) {
    if constexpr (std::is_integral_v<T>) {
      return stored != nullptr && std::in_range<T>(*stored) ? static_cast<T>(*stored) : otherwise;
    } else {
      return stored != nullptr ? static_cast<T>(*stored) : otherwise;
    }
  };
  if (node == nullptr) return otherwise;
  if (const auto* exact = std::get_if<T>(&node->number)) return *exact;
  if (const auto* integer = std::get_if<std::int64_t>(&node->number)) return read(integer);
  return read(std::get_if<std::uint64_t>(&node->number));
}

}  // namespace
}  // namespace bridle::capi

using namespace bridle::capi;

const bridle_report* bridle_report_get(const bridle_report* report, const char* key) {
  if (report == nullptr || key == nullptr) return report;
  if (report->kind != BRIDLE_KIND_MAP) return nullptr;
  const auto found = std::ranges::find(report->parts, std::string_view(key), &Node::key);
  return found == report->parts.end() ? nullptr : &*found;
}

bridle_kind bridle_report_kind(const bridle_report* report, const char* key) {
  const Node* part = bridle_report_get(report, key);
  return part != nullptr ? part->kind : bridle_kind{BRIDLE_KIND_ABSENT};
}

size_t bridle_report_count(const bridle_report* report, const char* key) {
  const Node* part = bridle_report_get(report, key);
  return part != nullptr ? part->parts.size() : 0;
}

const bridle_report* bridle_report_at(const bridle_report* report, const char* key, size_t index) {
  const Node* part = bridle_report_get(report, key);
  return part != nullptr && index < part->parts.size() ? &part->parts[index] : nullptr;
}

const char* bridle_report_key(const bridle_report* report) {
  return report != nullptr ? report->key.c_str() : "";
}

const char* bridle_report_text(const bridle_report* report, const char* key) {
  const Node* part = bridle_report_get(report, key);
  return part != nullptr ? part->text.c_str() : "";
}

int64_t bridle_report_i64(const bridle_report* report, const char* key, int64_t otherwise) {
  return read_number(bridle_report_get(report, key), otherwise);
}

uint64_t bridle_report_u64(const bridle_report* report, const char* key, uint64_t otherwise) {
  return read_number(bridle_report_get(report, key), otherwise);
}

double bridle_report_f64(const bridle_report* report, const char* key, double otherwise) {
  return read_number(bridle_report_get(report, key), otherwise);
}

const bridle_view* bridle_report_view(const bridle_report* report, const char* key) {
  const Node* part = bridle_report_get(report, key);
  return part != nullptr && part->values ? &part->values->view : nullptr;
}

void bridle_report_free(bridle_report* report) {
  if (report != nullptr && report->is_published) delete report;
}
