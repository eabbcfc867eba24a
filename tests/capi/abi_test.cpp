// What a program that is already built relies on, and what a wrong call gets.
#include "capi/helpers.hpp"

#include <cstddef>
#include <tuple>

namespace capi {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Abi = Fixture;

TEST(Layout, NeverChanges) {
  if (sizeof(void*) != 8) GTEST_SKIP() << "the offsets are those of 64-bit machines";
  using View = bridle_view;
  EXPECT_THAT((std::vector{offsetof(View, type), offsetof(View, rank), offsetof(View, shape),
                           offsetof(View, strides), offsetof(View, flags), sizeof(View)}),
              ElementsAre(8, 12, 16, 24, 32, 40));
  using Start = bridle_runtime_options;
  EXPECT_THAT((std::vector{offsetof(Start, threads), offsetof(Start, flags), offsetof(Start, ledger),
                           offsetof(Start, executor), offsetof(Start, executor_context)}),
              ElementsAre(8, 12, 16, 24, 32));
  using Compile = bridle_compile_options;
  EXPECT_THAT(
      (std::vector{offsetof(Compile, name), offsetof(Compile, modules), offsetof(Compile, module_count),
                   offsetof(bridle_module, source), sizeof(bridle_module)}),
      ElementsAre(8, 16, 24, 8, 16));
  using Each = bridle_run_options;
  EXPECT_THAT((std::vector{offsetof(Each, device), offsetof(Each, threads), offsetof(Each, flags),
                           offsetof(Each, origin), offsetof(Each, priority), offsetof(Each, budget),
                           offsetof(Each, emit_limit), offsetof(Each, cancel)}),
              ElementsAre(8, 16, 20, 24, 28, 32, 40, 48));
  using Host = bridle_host_function;
  EXPECT_THAT((std::vector{offsetof(Host, name), offsetof(Host, parameters), offsetof(Host, parameter_count),
                           offsetof(Host, result), offsetof(Host, worst_cost), offsetof(Host, open_to),
                           offsetof(Host, flags), offsetof(Host, call), offsetof(Host, cost),
                           offsetof(Host, release), offsetof(Host, context)}),
              ElementsAre(8, 16, 24, 32, 40, 48, 52, 56, 64, 72, 80));
  EXPECT_THAT((std::vector{offsetof(bridle_host_type, form), offsetof(bridle_host_type, longest),
                           sizeof(bridle_host_type), offsetof(bridle_host_argument, count),
                           sizeof(bridle_host_argument)}),
              ElementsAre(4, 8, 16, 8, 16));
}

TEST(Constants, StatusesKeepTheirNumbersAndNames) {
  const std::tuple<bridle_status, int, const char*> statuses[] = {
      {BRIDLE_OK, 0, "ok"},
      {BRIDLE_OVER_BUDGET, 10, "over_budget"},
      {BRIDLE_OVER_OUTPUT, 11, "over_output"},
      {BRIDLE_OUT_OF_BOUNDS, 12, "out_of_bounds"},
      {BRIDLE_LOOP_LIMIT, 13, "loop_limit"},
      {BRIDLE_CANCELLED, 14, "cancelled"},
      {BRIDLE_HOST_FUNCTION_FAILED, 15, "host_function_failed"},
      {BRIDLE_DEVICE_ERROR, 16, "device_error"},
      {BRIDLE_IO_ERROR, 17, "io_error"},
      {BRIDLE_COMPILE_ERROR, 30, "compile_error"},
      {BRIDLE_BAD_INPUT, 31, "bad_input"},
      {BRIDLE_UNSUPPORTED, 32, "unsupported"},
      {BRIDLE_ELEMENT_TOO_HEAVY, 50, "element_too_heavy"},
      {BRIDLE_OVER_CEILING, 51, "over_ceiling"},
      {BRIDLE_TOO_MANY_JOBS, 52, "too_many_jobs"},
      {BRIDLE_DEVICE_BUSY, 53, "device_busy"},
      {BRIDLE_OVER_MEMORY, 54, "over_memory"},
      {BRIDLE_INTERNAL_ERROR, -1, "internal_error"}};
  for (const auto& [status, number, name] : statuses) {
    EXPECT_EQ(status, number);
    EXPECT_STREQ(bridle_status_name(status), name);
  }
  // So a status that is added in C++ needs its constant.
  size_t named = 0;
  for (int number = -300; number < 300; ++number)
    named += bridle_status_name(number) != std::string("unknown");
  EXPECT_EQ(named, std::size(statuses));
}

TEST_F(Abi, TypesKeepTheirNumbersAndSizes) {
  const std::tuple<bridle_type, std::string, size_t> types[] = {
      {BRIDLE_BOOL, "bool", 1}, {BRIDLE_I8, "i8", 1},   {BRIDLE_U8, "u8", 1},   {BRIDLE_I16, "i16", 2},
      {BRIDLE_U16, "u16", 2},   {BRIDLE_I32, "i32", 4}, {BRIDLE_U32, "u32", 4}, {BRIDLE_I64, "i64", 8},
      {BRIDLE_U64, "u64", 8},   {BRIDLE_F16, "f16", 2}, {BRIDLE_F32, "f32", 4}, {BRIDLE_F64, "f64", 8}};
  int number = 0;
  for (const auto& [type, name, size] : types) {
    EXPECT_EQ(type, ++number);
    EXPECT_EQ(bridle_type_size(type), size);
    const Kernel kernel = compile(("let o = output(" + name + ")\ndomain(1)\nfn element(i) {}").c_str());
    ASSERT_OK(run(kernel));
    EXPECT_EQ(bridle_report_view(part("results"), "o")->type, type);
  }
  EXPECT_EQ(bridle_type_size(0), 0U);
  EXPECT_EQ(bridle_type_size(13), 0U);
}

TEST_F(Abi, AnOlderStructGetsDefaultsForWhatItLacks) {
  const Kernel kernel = roots();
  const uint64_t nothing = 0;
  bridle_run_options options{.size = offsetof(bridle_run_options, budget), .budget = &nothing};
  ASSERT_OK(bridle_run(runtime, kernel, arguments, &options, report.out()));
  options.size = offsetof(bridle_run_options, emit_limit);
  EXPECT_EQ(bridle_run(runtime, kernel, arguments, &options, report.out()), BRIDLE_OVER_BUDGET);
}

TEST_F(Abi, ANewerStructWorksUnlessItUsesWhatIsNew) {
  const Kernel kernel = roots();
  struct {
    bridle_run_options known;
    uint64_t added;
  } newer{{.size = sizeof newer}, 0};
  ASSERT_OK(bridle_run(runtime, kernel, arguments, &newer.known, report.out()));
  newer.added = uint64_t{1} << 63;
  EXPECT_EQ(bridle_run(runtime, kernel, arguments, &newer.known, report.out()), BRIDLE_UNSUPPORTED);
  EXPECT_THAT(text("message"), HasSubstr("newer than this library"));
  EXPECT_EQ(run(kernel, {.flags = 1U << 31}), BRIDLE_UNSUPPORTED);
}

TEST_F(Abi, RefusesASizeThatWasNeverSet) {
  for (const size_t size : {size_t{0}, size_t{13}, size_t{1} << 30}) {
    const bridle_runtime_options options{.size = size};
    Runtime other;
    EXPECT_EQ(bridle_runtime_new(&options, other.out(), report.out()), BRIDLE_BAD_INPUT);
    EXPECT_EQ(text("fix"), "set it to `sizeof(bridle_runtime_options)`");
  }
}

#define EXPECT_BAD(call, message)    \
  EXPECT_EQ(call, BRIDLE_BAD_INPUT); \
  EXPECT_THAT(text("message"), HasSubstr(message))

TEST_F(Abi, RefusesWhatIsOutOfRange) {
  const Kernel kernel = roots();
  // Each of 256 and 257 would pass if it were cut to the C++ enum's byte.
  for (const int origin : {-1, 5, 256}) {
    EXPECT_BAD(run(kernel, {.origin = origin}), "is not a bridle_origin");
  }
  for (const int priority : {-2, 3, 256}) {
    EXPECT_BAD(run(kernel, {.priority = priority}), "is not a bridle_priority");
  }
  const auto convert = [&](const bridle_view& view) {
    return bridle_convert(&view, BRIDLE_F32, report.out());
  };
  for (const int type : {0, 13, 257}) {
    EXPECT_BAD(convert({squares, type}), "is not a bridle_type");
  }
  const int64_t negative = -1;
  EXPECT_BAD(convert({squares, BRIDLE_F32, 1, &negative}), "negative length");
  EXPECT_BAD(convert({squares, BRIDLE_F32, 1U << 30, &negative}), "the rank is");
  EXPECT_BAD(convert({squares, BRIDLE_F32, 1}), "`shape` is null");
  EXPECT_BAD(convert({nullptr, BRIDLE_F32}), "has no data");
  EXPECT_EQ(convert({.data = squares, .type = BRIDLE_F32, .flags = 2}), BRIDLE_UNSUPPORTED);
  EXPECT_BAD(run(kernel, {.device = "abacus"}), "abacus");
  EXPECT_BAD(bridle_emit(runtime, kernel, "wasm", nullptr, nullptr, report.out()), "no stage named `wasm`");
}

// An argument that may not be null, and its name in the message.
template <class T>
struct Needed {
  const char* name;
  T* pointer;
};

template <class T>
Needed<T> needed(const char* name, T* pointer) {
  return {name, pointer};
}

template <class T, auto free>
Needed<T> needed(const char* name, const Owned<T, free>& handle) {
  return {name, handle};
}

// Calls the function once for each needed argument, with that one null.
template <class Function, class... Given>
void expect_nulls_refused(Function function, const Given&... given) {
  const auto pass = []<class T>(const T& argument, const void* nulled) {
    if constexpr (requires { argument.pointer; }) {
      return &argument == nulled ? nullptr : argument.pointer;
    } else {
      return argument;
    }
  };
  const auto call_without = [&](const auto& nulled) {
    if constexpr (requires { nulled.pointer; }) {
      Report error;
      EXPECT_EQ(function(pass(given, &nulled)..., error.out()), BRIDLE_BAD_INPUT) << nulled.name;
      EXPECT_EQ(bridle_report_text(error, "message"), '`' + std::string(nulled.name) + "` is null");
    }
  };
  (call_without(given), ...);
}

TEST_F(Abi, NamesEachNullPointer) {
  const Kernel kernel = roots();
  Ticket ticket;
  Job job;
  Slot slot;
  Formula formula;
  ASSERT_OK(bridle_admit(runtime, kernel, arguments, nullptr, ticket.out(), report.out()));
  ASSERT_OK(bridle_submit(runtime, kernel, arguments, nullptr, job.out(), report.out()));
  ASSERT_OK(bridle_slot_new(runtime, slot.out(), report.out()));
  ASSERT_OK(bridle_formula_new("a", formula.out(), report.out()));
  const bridle_view view{squares, BRIDLE_F32};
  const int64_t length = 1;
  bool has_ended = false;
  struct {
    Runtime runtime;
    Kernel kernel;
    Arguments arguments;
    Ledger ledger;
    Ticket ticket;
    Job job;
    Token token;
    Slot slot;
    Formula formula;
  } made;
  const auto none = nullptr;
#define IN(name) needed(#name, name)
#define OUT(name) needed(#name, made.name.out())
  expect_nulls_refused(bridle_convert, needed("view", &view), BRIDLE_F32);
  expect_nulls_refused(bridle_ledger_new, OUT(ledger));
  expect_nulls_refused(bridle_ledger_set_limit, IN(ledger), needed("name", "max_jobs"), 1);
  expect_nulls_refused(bridle_ledger_describe, IN(ledger));
  expect_nulls_refused(bridle_runtime_new, none, OUT(runtime));
  expect_nulls_refused(bridle_devices, IN(runtime));
  expect_nulls_refused(bridle_compile, IN(runtime), needed("source", roots_source), none, OUT(kernel));
  expect_nulls_refused(bridle_kernel_describe, IN(kernel));
  expect_nulls_refused(bridle_arguments_new, OUT(arguments));
  for (const auto setter : {bridle_set_input, bridle_set_output, bridle_set_param})
    expect_nulls_refused(setter, IN(arguments), needed("name", "a"), needed("view", &view));
  expect_nulls_refused(bridle_set_shape, IN(arguments), 1, needed("shape", &length));
  expect_nulls_refused(bridle_run, IN(runtime), IN(kernel), none, none);
  expect_nulls_refused(bridle_check, IN(runtime), IN(kernel), none, none);
  expect_nulls_refused(bridle_explain, IN(runtime), IN(kernel), none, none);
  expect_nulls_refused(bridle_emit, IN(runtime), IN(kernel), needed("stage", "ir"), none, none);
  const bridle_host_function function{.size = sizeof function};
  expect_nulls_refused(bridle_define, IN(runtime), needed("function", &function));
  expect_nulls_refused(bridle_token_new, OUT(token));
  expect_nulls_refused(bridle_token_cancel, needed("token", made.token));
  expect_nulls_refused(bridle_submit, IN(runtime), IN(kernel), none, none, OUT(job));
  expect_nulls_refused(bridle_job_wait, IN(job));
  expect_nulls_refused(bridle_job_poll, IN(job), 0, needed("has_ended", &has_ended));
  expect_nulls_refused(bridle_job_progress, IN(job));
  expect_nulls_refused(bridle_job_cancel, IN(job));
  expect_nulls_refused(bridle_admit, IN(runtime), IN(kernel), none, none, OUT(ticket));
  expect_nulls_refused(bridle_ticket_describe, IN(ticket));
  expect_nulls_refused(bridle_ticket_run, IN(ticket), IN(runtime));
  expect_nulls_refused(bridle_ticket_submit, IN(ticket), IN(runtime), OUT(job));
  expect_nulls_refused(bridle_slot_new, IN(runtime), OUT(slot));
  expect_nulls_refused(bridle_slot_offer, IN(slot), IN(kernel));
  expect_nulls_refused(bridle_slot_run, IN(slot), none, none);
  expect_nulls_refused(bridle_slot_current, IN(slot), OUT(kernel));
  expect_nulls_refused(bridle_slot_describe, IN(slot));
  expect_nulls_refused(bridle_formula_new, needed("text", "a"), OUT(formula));
  expect_nulls_refused(bridle_formula_describe, IN(formula));
  expect_nulls_refused(bridle_formula_bind, IN(formula), IN(runtime), none, OUT(kernel), OUT(arguments));
  bridle_task_run(nullptr);
  bridle_task_free(nullptr);
}

TEST_F(Abi, LeavesNoStalePointerBehind) {
  const Kernel owner = roots();
  bridle_kernel* kernel = owner;
  EXPECT_EQ(bridle_compile(runtime, "?", nullptr, &kernel, report.out()), BRIDLE_COMPILE_ERROR);
  EXPECT_EQ(kernel, nullptr);
  bridle_report* error = report;
  EXPECT_EQ(bridle_set_shape(arguments, 0, nullptr, &error), BRIDLE_OK);
  EXPECT_EQ(error, nullptr);
}

TEST_F(Abi, TheHeaderHasTheLibrarysVersion) {
  EXPECT_EQ(bridle_version(), std::to_string(BRIDLE_VERSION_MAJOR) + "." +
                                  std::to_string(BRIDLE_VERSION_MINOR) + "." +
                                  std::to_string(BRIDLE_VERSION_PATCH));
}

}  // namespace
}  // namespace capi
