// The library's plain data as Python's tuples, lists and dicts. `_core.pyi` gives their layouts.
#pragma once

#include <bridle/bridle.hpp>

#include <nanobind/nanobind.h>

#include <string_view>
#include <vector>

namespace bridle::python {

namespace nb = nanobind;

/// A message may quote source that is not UTF-8.
nb::object to_text(std::string_view text);

/// `maker` takes the status, the message, the facts and the description.
void set_error_maker(nb::object maker);
nb::object to_python(const Error& error);

nb::tuple to_python(const Ledger::Usage& usage);
nb::tuple to_python(const Ledger::Stats& stats);
nb::tuple to_python(const Progress& progress);
nb::dict to_python(const Ledger::Limits& limits);
nb::dict to_python(const Plan& plan);
nb::dict to_python(const Estimate& estimate);
nb::dict to_python(Report report);
nb::list to_python(const std::vector<Declaration>& declarations);
nb::list to_python(const std::vector<DeviceInfo>& devices);
nb::list to_python(const std::vector<Probe>& probes);

/// Those that `changes` leaves out have their defaults.
Ledger::Limits limits_of(const nb::dict& changes);

}  // namespace bridle::python
