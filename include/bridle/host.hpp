// The host's own functions, for kernels to call. Included by <bridle/bridle.hpp>.
#pragma once

#include <bridle/admission.hpp>
#include <bridle/array.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

namespace bridle {

/// Of a host function's parameter or result.
struct HostType {
  enum class Form : std::uint8_t {
    scalar,  ///< `bool`, or a number of 32 or 64 bits.
    vec2,    ///< These three are of `f32`.
    vec3,
    vec4,
    array,  ///< Read-only, of any type but `bool` and `f16`. It is never a result.
  };
  DataType type = DataType::f32;
  Form form = Form::scalar;
};

/// Packed and aligned values of the parameter's type, which last until the call returns.
struct HostArgument {
  const void* data = nullptr;
  std::size_t size = 0;  ///< In values.
};

/// Makes the job fail with `host_function_failed`, as an exception does.
struct HostFailure {
  std::string message;
};

struct HostOptions {
  std::uint64_t worst_cost = 0;  ///< Of one call, in ops. It must be stated: from 1 to 2^32.
  /// The largest length of each array parameter, in order. They must be stated.
  std::vector<std::uint64_t> longest;
  std::vector<Origin> open_to;  ///< Who may call it, besides `host`.
  /// Otherwise it never runs at the same time as itself or another such function of its runtime.
  bool thread_safe = false;
  /// The host's word that equal arguments give the same result, cost and failure, with no other effect.
  bool repeatable = false;
};

/// With its types as data. `host_function` makes one of a typed callable.
struct HostFunction {
  using Arguments = std::span<const HostArgument>;

  std::string name;  ///< Dotted, as in `world.height`.
  std::vector<HostType> parameters;
  std::optional<HostType> result;
  HostOptions options;
  /// Writes the result's packed values to `result`, or fails.
  std::function<std::optional<HostFailure>(Arguments arguments, void* result)> call;
  /// What a call counts, which is held between 1 and the worst cost. If this is empty, it counts the worst.
  std::function<std::uint64_t(Arguments arguments)> cost;
};

/// What a callable may return so as to fail without throwing. One that gives no value returns
/// `std::optional<HostFailure>`.
template <class T>
using HostResult = std::variant<T, HostFailure>;

namespace detail {

template <class T>
struct HostValue {
  static_assert(std::is_arithmetic_v<T>,
                "a host function takes numbers, bool, std::array<float, 2 to 4> and std::span<const T>");
  static constexpr HostType type{data_type_of<T>()};
  static T read(HostArgument argument) { return *static_cast<const T*>(argument.data); }
};

template <std::size_t lanes>
struct HostValue<std::array<float, lanes>> {
  static_assert(lanes >= 2 && lanes <= 4, "a vector has 2, 3 or 4 lanes");
  using enum HostType::Form;
  static constexpr HostType type{DataType::f32, lanes == 2 ? vec2 : lanes == 3 ? vec3 : vec4};
  static std::array<float, lanes> read(HostArgument argument) {
    std::array<float, lanes> vector{};
    std::memcpy(vector.data(), argument.data, sizeof vector);
    return vector;
  }
};

template <class T>
struct HostValue<std::span<const T>> {
  static constexpr HostType type{data_type_of<T>(), HostType::Form::array};
  static std::span<const T> read(HostArgument argument) {
    return {static_cast<const T*>(argument.data), argument.size};
  }
};

template <class T>
struct HostReturn {
  static constexpr std::optional<HostType> type = HostValue<T>::type;
  template <class Call>
  static std::optional<HostFailure> deliver(const Call& call, void* result) {
    const T value = call();
    std::memcpy(result, &value, sizeof value);
    return std::nullopt;
  }
};

template <class T>
struct HostReturn<HostResult<T>> {
  static constexpr std::optional<HostType> type = HostValue<T>::type;
  template <class Call>
  static std::optional<HostFailure> deliver(const Call& call, void* result) {
    HostResult<T> outcome = call();
    if (auto* failure = std::get_if<HostFailure>(&outcome)) return std::move(*failure);
    return HostReturn<T>::deliver([&] { return std::get<T>(outcome); }, result);
  }
};

template <class T>
  requires(std::is_void_v<T> || std::is_same_v<T, std::optional<HostFailure>>)
struct HostReturn<T> {
  static constexpr std::optional<HostType> type = std::nullopt;
  template <class Call>
  static std::optional<HostFailure> deliver(const Call& call, void* /*result*/) {
    if constexpr (std::is_void_v<T>) {
      call();
      return std::nullopt;
    } else {
      return call();
    }
  }
};

template <class Function>
struct HostSignature;

template <class Result, class... Parameters>
struct HostSignature<std::function<Result(Parameters...)>> {
  using Return = HostReturn<std::remove_cvref_t<Result>>;

  static std::vector<HostType> parameters() { return {HostValue<std::remove_cvref_t<Parameters>>::type...}; }

  template <class Callable>
  static auto apply(Callable& callable, HostFunction::Arguments arguments) {
    return [&]<std::size_t... k>(std::index_sequence<k...>) {
      return callable(HostValue<std::remove_cvref_t<Parameters>>::read(arguments[k])...);
    }(std::index_sequence_for<Parameters...>());
  }
};

}  // namespace detail

/// Takes the types from `call`, a function or a copyable lambda. A vector is a `std::array<float, N>`, and an
/// array a `std::span<const T>`. `cost`, if it is given, takes the same arguments and gives an integer.
template <class Call, class Cost = std::nullptr_t>
HostFunction host_function(std::string name, Call call, HostOptions options, Cost cost = nullptr) {
  using Signature = detail::HostSignature<decltype(std::function(call))>;
  HostFunction function{
      std::move(name), Signature::parameters(), Signature::Return::type, std::move(options), {}, {}};
  function.call = [call = std::move(call)](HostFunction::Arguments arguments, void* result) mutable {
    return Signature::Return::deliver([&] { return Signature::apply(call, arguments); }, result);
  };
  if constexpr (!std::is_null_pointer_v<Cost>) {
    function.cost = [cost = std::move(cost)](HostFunction::Arguments arguments) mutable -> std::uint64_t {
      const auto ops = Signature::apply(cost, arguments);
      static_assert(std::is_integral_v<decltype(ops)>, "a cost is a whole number of ops");
      return ops > 0 ? static_cast<std::uint64_t>(ops) : 0;
    };
  }
  return function;
}

}  // namespace bridle
