// Reports as trees of named facts, so that they can grow with no change to the ABI.
#pragma once

#include <bridle/bridle.h>
#include <bridle/bridle.hpp>

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

struct bridle_report {
  struct Values {
    bridle::Array array;
    bridle_view view;  // It points into `array`.
  };

  bridle_kind kind = BRIDLE_KIND_ABSENT;
  bool is_published = false;  // The caller frees it.
  std::string key;
  std::string text;
  std::variant<std::monostate, std::int64_t, std::uint64_t, double> number;
  std::vector<bridle_report> parts;
  std::shared_ptr<const Values> values;
};

namespace bridle::capi {

using Node = bridle_report;

bridle_report* publish(Node node);

Node text(std::string_view text);
Node number(std::int64_t number);
Node number(std::uint64_t number);
Node number(double number);
Node status_node(bridle_status status);

/// An absent part is left out.
void add(Node& map, std::string_view key, Node part);

struct Entry {
  std::string_view key;
  mutable Node part;  // To be moved out of an initializer_list.
};
Node map(std::initializer_list<Entry> entries);

template <class Range, class Convert>
Node list(const Range& range, const Convert& convert) {
  Node node{.kind = BRIDLE_KIND_LIST};
  node.parts.reserve(range.size());
  for (const auto& each : range) node.parts.push_back(convert(each));
  return node;
}

inline Node node_of(Node node) { return node; }
Node node_of(DataType type);
Node node_of(const Shape& shape);
Node node_of(const Array& array);
Node node_of(const Error& error);
Node node_of(const Report& report);
Node node_of(const Plan& plan);
Node node_of(const Estimate& estimate);
Node node_of(const Ticket& ticket);
Node node_of(const Progress& progress);
Node node_of(const Ledger& ledger);
Node node_of(const Kernel& kernel);
Node node_of(const std::vector<DeviceInfo>& devices);
Node node_of(const std::vector<Probe>& probes);

}  // namespace bridle::capi
