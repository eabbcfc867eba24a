// Bridle's C ABI, in C99. Later releases add to it, and change nothing that is here.
//
// - A call that can fail returns a status. Its last argument may be NULL; if not, it gets a report to free,
//   which on failure tells what went wrong. On success an `error` is set to NULL, and a `report` is the
//   answer.
// - A handle that a call makes is set to NULL on failure. Each `_free` takes NULL. Handles may be freed in
//   any order, and used by any number of threads at once unless their comment says otherwise.
// - Text is UTF-8 and ends with a NUL. Text, shapes and structs are copied by the call that is given them.
// - A struct that starts with `size` is zeroed, and then given its own `sizeof`. Zero is every field's
//   default, and a NULL pointer to such a struct stands for all of them.
#ifndef BRIDLE_BRIDLE_H
#define BRIDLE_BRIDLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct bridle_report bridle_report;        ///< Named facts, in a tree. It never changes.
typedef struct bridle_runtime bridle_runtime;      ///< The worker threads and the open devices.
typedef struct bridle_kernel bridle_kernel;        ///< Checked source, and the native code made from it.
typedef struct bridle_arguments bridle_arguments;  ///< What a run is given. Change it on one thread alone.
typedef struct bridle_ledger bridle_ledger;        ///< The limits on work, and an account of the live jobs.
typedef struct bridle_ticket bridle_ticket;        ///< An admitted job that has not started. For one thread.
typedef struct bridle_job bridle_job;              ///< A submitted job.
typedef struct bridle_token bridle_token;          ///< Cancels the runs that were given it.
typedef struct bridle_task bridle_task;            ///< A step of work for the host's executor.
typedef struct bridle_slot bridle_slot;            ///< A place for a kernel that is replaced while it runs.
typedef struct bridle_formula bridle_formula;      ///< A parsed formula, in NumExpr's syntax.
typedef struct bridle_device_array bridle_device_array;  ///< An array that stays on a GPU between runs.

#pragma GCC visibility push(default)

/// Of this header.
#define BRIDLE_VERSION_MAJOR 0
#define BRIDLE_VERSION_MINOR 1
#define BRIDLE_VERSION_PATCH 0

/// Of the library that is loaded, as in "1.2.3".
const char* bridle_version(void);

// ---- Statuses ----

typedef int32_t bridle_status;
enum {
  BRIDLE_OK = 0,
  // The run failed.
  BRIDLE_OVER_BUDGET = 10,
  BRIDLE_OVER_OUTPUT = 11,
  BRIDLE_OUT_OF_BOUNDS = 12,
  BRIDLE_LOOP_LIMIT = 13,
  BRIDLE_CANCELLED = 14,
  BRIDLE_HOST_FUNCTION_FAILED = 15,
  BRIDLE_DEVICE_ERROR = 16,
  BRIDLE_IO_ERROR = 17,
  // The call was wrong.
  BRIDLE_COMPILE_ERROR = 30,
  BRIDLE_BAD_INPUT = 31,
  BRIDLE_UNSUPPORTED = 32,
  // Refused before running.
  BRIDLE_ELEMENT_TOO_HEAVY = 50,
  BRIDLE_OVER_CEILING = 51,
  BRIDLE_TOO_MANY_JOBS = 52,
  BRIDLE_DEVICE_BUSY = 53,
  BRIDLE_OVER_MEMORY = 54,
  // A fault in Bridle itself.
  BRIDLE_INTERNAL_ERROR = -1
};

/// As reports spell it, or "unknown".
const char* bridle_status_name(bridle_status status);

// ---- Arrays ----

/// How one value is stored. A bool is a byte, true unless it is zero.
typedef int32_t bridle_type;
enum {
  BRIDLE_BOOL = 1,
  BRIDLE_I8 = 2,
  BRIDLE_U8 = 3,
  BRIDLE_I16 = 4,
  BRIDLE_U16 = 5,
  BRIDLE_I32 = 6,
  BRIDLE_U32 = 7,
  BRIDLE_I64 = 8,
  BRIDLE_U64 = 9,
  BRIDLE_F16 = 10,
  BRIDLE_F32 = 11,
  BRIDLE_F64 = 12
};

/// In bytes, or 0 for what is not a type.
size_t bridle_type_size(bridle_type type);

/// Values in memory, which may be unaligned.
typedef struct bridle_view {
  const void* data;  ///< The value whose indices are all zero.
  bridle_type type;
  uint32_t rank;           ///< The number of axes: 0 for a single value.
  const int64_t* shape;    ///< The length of each axis, rows first.
  const int64_t* strides;  ///< In bytes, for each axis. NULL: packed in C order.
  uint64_t flags;
} bridle_view;
enum { BRIDLE_BYTE_SWAPPED = 1 };  ///< A flag: stored in the byte order that is not this machine's.

/// Reports a packed copy as `result`. A float is rounded, and an integer or bool must keep its value exactly.
bridle_status bridle_convert(const bridle_view* view, bridle_type type, bridle_report** report);

// ---- Reports ----
//
// Each part of a report is a report too, which lasts as long as the whole and is not freed. These calls never
// fail: NULL is a report with no parts, so they can be nested. A NULL `key` means the report itself.

typedef int32_t bridle_kind;
enum {
  BRIDLE_KIND_ABSENT = 0,
  BRIDLE_KIND_MAP = 1,
  BRIDLE_KIND_LIST = 2,
  BRIDLE_KIND_TEXT = 3,  ///< The name of a status or a type, which also reads as its constant, is text.
  BRIDLE_KIND_I64 = 4,
  BRIDLE_KIND_U64 = 5,
  BRIDLE_KIND_F64 = 6,
  BRIDLE_KIND_VIEW = 7
};

bridle_kind bridle_report_kind(const bridle_report* report, const char* key);
/// NULL if there is no such part.
const bridle_report* bridle_report_get(const bridle_report* report, const char* key);
/// Of the parts of a map or a list.
size_t bridle_report_count(const bridle_report* report, const char* key);
const bridle_report* bridle_report_at(const bridle_report* report, const char* key, size_t index);
/// A part's key in its map, or "".
const char* bridle_report_key(const bridle_report* report);
/// "" if the part is not text.
const char* bridle_report_text(const bridle_report* report, const char* key);
/// `otherwise` if the part is not a number of this type's range. An integer also reads as an f64.
int64_t bridle_report_i64(const bridle_report* report, const char* key, int64_t otherwise);
uint64_t bridle_report_u64(const bridle_report* report, const char* key, uint64_t otherwise);
double bridle_report_f64(const bridle_report* report, const char* key, double otherwise);
/// Packed and aligned, or NULL if the part is not an array.
const bridle_view* bridle_report_view(const bridle_report* report, const char* key);
void bridle_report_free(bridle_report* report);

// ---- Ledgers ----

/// With the default limits.
bridle_status bridle_ledger_new(bridle_ledger** ledger, bridle_report** error);
/// `name` is one that `bridle_ledger_describe` lists. Jobs that hold a share keep it.
bridle_status bridle_ledger_set_limit(bridle_ledger* ledger, const char* name, uint64_t limit,
                                      bridle_report** error);
bridle_status bridle_ledger_describe(const bridle_ledger* ledger, bridle_report** report);
void bridle_ledger_free(bridle_ledger* ledger);

// ---- Runtimes ----

typedef int32_t bridle_priority;
enum {
  BRIDLE_PRIORITY_LOW = -1,
  BRIDLE_PRIORITY_NORMAL = 0,
  BRIDLE_PRIORITY_HIGH = 1,
  BRIDLE_PRIORITY_URGENT = 2
};

/// Hands `task` to `bridle_task_run`, soon, on any thread. It is called from any thread until the runtime has
/// been freed, and must not wait for the task.
typedef void (*bridle_executor)(void* context, bridle_task* task, bridle_priority priority);

/// Runs the task, and frees it.
void bridle_task_run(bridle_task* task);
/// Drops a task that will not be run. Its job goes on when it is waited for.
void bridle_task_free(bridle_task* task);

typedef struct bridle_runtime_options {
  size_t size;
  uint32_t threads;  ///< That run jobs at once. 0: the cores that the process may use.
  uint32_t flags;
  const bridle_ledger* ledger;  ///< NULL: one of its own, with the default limits.
  bridle_executor executor;     ///< If there is one, Bridle starts no thread.
  void* executor_context;
  uint64_t device_memory;  ///< In bytes: the most that it may hold on each GPU. 0: the GPU's own budget.
} bridle_runtime_options;
enum {
  BRIDLE_VALIDATE_VULKAN = 1,  ///< A flag: runs GPUs under the Vulkan validation layer.
  BRIDLE_NO_CACHE = 2          ///< A flag: the cache on disk is neither read nor written.
};

bridle_status bridle_runtime_new(const bridle_runtime_options* options, bridle_runtime** runtime,
                                 bridle_report** error);
/// Opens every GPU to test it.
bridle_status bridle_devices(bridle_runtime* runtime, bridle_report** report);
/// Measures the devices that are named as in a run's options. NULL: cpu and every GPU.
bridle_status bridle_probe(bridle_runtime* runtime, const char* device, bridle_report** report);
/// Cancels the submitted jobs and waits for them. Their handles stay valid.
void bridle_runtime_free(bridle_runtime* runtime);

// ---- Kernels ----

/// What `use NAME` brings in. It is trusted no more than the kernel.
typedef struct bridle_module {
  const char* name;
  const char* source;
} bridle_module;

typedef struct bridle_compile_options {
  size_t size;
  const char* name;  ///< What messages call the source. NULL: "kernel".
  const bridle_module* modules;
  size_t module_count;
} bridle_compile_options;

bridle_status bridle_compile(const bridle_runtime* runtime, const char* source,
                             const bridle_compile_options* options, bridle_kernel** kernel,
                             bridle_report** error);
/// A name, and what is given for it.
typedef struct bridle_pair {
  const char* name;
  const char* value;
} bridle_pair;

typedef struct bridle_pipeline_options {
  size_t size;
  uint64_t repeat;           ///< The steps, each of which runs all the stages. 0: one.
  const bridle_pair* feeds;  ///< A result, and the input or param that takes it in the next step.
  size_t feed_count;
  const char* const* keep;  ///< Results that the caller wants, though a later stage takes them.
  size_t keep_count;
} bridle_pipeline_options;

/// Wires kernels by name into one, which is run and freed like any other.
bridle_status bridle_pipeline(const bridle_kernel* const* stages, size_t stage_count,
                              const bridle_pipeline_options* options, bridle_kernel** kernel,
                              bridle_report** error);
bridle_status bridle_kernel_describe(const bridle_kernel* kernel, bridle_report** report);
void bridle_kernel_free(bridle_kernel* kernel);

// ---- Arguments ----
//
// A record is one array for each field, named as in `p.pos`. Setting a name again replaces it. A call that
// takes arguments takes NULL for none.

bridle_status bridle_arguments_new(bridle_arguments** arguments, bridle_report** error);
/// The values are not copied, and must last until the job has ended.
bridle_status bridle_set_input(bridle_arguments* arguments, const char* name, const bridle_view* view,
                               bridle_report** error);
/// The same, for a result or an `inout`: Bridle writes to the values. A result that is not set is reported.
bridle_status bridle_set_output(bridle_arguments* arguments, const char* name, const bridle_view* view,
                                bridle_report** error);
/// The values are copied now.
bridle_status bridle_set_param(bridle_arguments* arguments, const char* name, const bridle_view* view,
                               bridle_report** error);
/// The domain. Without it: the kernel's own, or the shape of the first output, or else of the first input.
bridle_status bridle_set_shape(bridle_arguments* arguments, uint32_t rank, const int64_t* shape,
                               bridle_report** error);
/// Of each `output`, `inout` and `scan` that is reported, only the rows from `first` up to `end` come back.
bridle_status bridle_set_rows(bridle_arguments* arguments, int64_t first, int64_t end, bridle_report** error);
void bridle_arguments_free(bridle_arguments* arguments);

// ---- Device arrays ----

/// On one GPU: "gpu" or "gpu:N", with NULL for the first. It is a copy of `view`, or zeros of its type and
/// shape if its `data` is NULL.
bridle_status bridle_device_array_new(bridle_runtime* runtime, const bridle_view* view, const char* device,
                                      bridle_device_array** array, bridle_report** error);
/// Reports its `device`, `type` and `shape`.
bridle_status bridle_device_array_describe(const bridle_device_array* array, bridle_report** report);
/// Reports a copy of its values as `result`.
bridle_status bridle_device_array_read(const bridle_device_array* array, bridle_report** report);
/// As `bridle_set_input` and `bridle_set_output`. The array must last until the job has ended.
bridle_status bridle_set_device_input(bridle_arguments* arguments, const char* name,
                                      const bridle_device_array* array, bridle_report** error);
bridle_status bridle_set_device_output(bridle_arguments* arguments, const char* name,
                                       bridle_device_array* array, bridle_report** error);
void bridle_device_array_free(bridle_device_array* array);

// ---- The packer ----

typedef struct bridle_item_bytes {
  uint64_t bytes_in;
  uint64_t bytes_out;
} bridle_item_bytes;

/// The items from `first` up to, but not including, `end`.
typedef struct bridle_batch_span {
  uint64_t index;
  uint64_t first;
  uint64_t end;
  uint64_t bytes;
} bridle_batch_span;

/// Cuts items into batches, in order, and fills each to `target` bytes (NULL: 92% of the budget). A larger
/// item goes alone, and one past the budget is BRIDLE_OVER_MEMORY. `spans` must have room for one for each
/// item.
bridle_status bridle_pack_batches(const bridle_item_bytes* items, size_t item_count, uint64_t budget,
                                  const uint64_t* target, bridle_batch_span* spans, size_t* span_count,
                                  bridle_report** error);
/// The same for so many equal items, in constant time. Unless `span` is NULL, it gets the batch at `index`.
bridle_status bridle_pack_uniform_batches(bridle_item_bytes each, uint64_t item_count, uint64_t budget,
                                          const uint64_t* target, uint64_t index, bridle_batch_span* span,
                                          uint64_t* span_count, bridle_report** error);
/// BRIDLE_BAD_INPUT unless they are numbered from 0, contiguous and not empty, and cover exactly so many
/// items.
bridle_status bridle_validate_batches(const bridle_batch_span* spans, size_t span_count, uint64_t item_count,
                                      bridle_report** error);

// ---- Running ----

/// Who wrote a kernel. Only the host is trusted.
typedef int32_t bridle_origin;
enum {
  BRIDLE_ORIGIN_HOST = 0,
  BRIDLE_ORIGIN_AI = 1,
  BRIDLE_ORIGIN_STORE = 2,
  BRIDLE_ORIGIN_LAN = 3,
  BRIDLE_ORIGIN_LIVECODE = 4
};

typedef struct bridle_run_options {
  size_t size;
  const char* device;  ///< "auto", "interp", "cpu", "gpu", "gpu:N", "gpu:N,M" or "gpu:all". NULL: "auto".
  uint32_t threads;    ///< The most that work on it at once. 0: as many as the runtime has.
  uint32_t flags;
  bridle_origin origin;
  bridle_priority priority;
  const uint64_t* budget;      ///< In ops. NULL: none but the ledger's, for an untrusted origin.
  const uint64_t* emit_limit;  ///< In bytes, for all of a run's `emit`s together. NULL: 16 GiB.
  const bridle_token* cancel;
  uint64_t device_memory;  ///< In bytes: the most that the job may hold on each GPU. 0: the runtime's budget.
  const bridle_pair* force;  ///< Keys of the plan, and the choices to make.
  size_t force_count;
  const uint64_t* trace;  ///< The flat index of an element to trace. NULL: none.
} bridle_run_options;
enum {
  BRIDLE_ALL_OR_NOTHING = 1,    ///< A flag: a failed run leaves the caller's arrays as they were.
  BRIDLE_REFUSE_WHEN_BUSY = 2,  ///< A flag: the job does not wait for room in the ledger.
  BRIDLE_FALLBACK = 4,  ///< A flag: if the named device is missing, declines or fails, another goes on.
  BRIDLE_VERIFY = 8     ///< A flag: every element is held to the interpreter.
};

/// Admits the job and runs it, with this thread as one of its workers.
bridle_status bridle_run(bridle_runtime* runtime, const bridle_kernel* kernel,
                         const bridle_arguments* arguments, const bridle_run_options* options,
                         bridle_report** report);
/// The worst case with these arguments, of which any may be left out. It succeeds even if admission would
/// not, and then reports the `refusal`.
bridle_status bridle_check(const bridle_runtime* runtime, const bridle_kernel* kernel,
                           const bridle_arguments* arguments, const bridle_run_options* options,
                           bridle_report** report);
/// The plan that a run would follow.
bridle_status bridle_explain(bridle_runtime* runtime, const bridle_kernel* kernel,
                             const bridle_arguments* arguments, const bridle_run_options* options,
                             bridle_report** report);
/// Reports the stage "ir", "llvm", "asm" or "spirv" as `text`.
bridle_status bridle_emit(bridle_runtime* runtime, const bridle_kernel* kernel, const char* stage,
                          const bridle_arguments* arguments, const bridle_run_options* options,
                          bridle_report** report);

bridle_status bridle_token_new(bridle_token** token, bridle_report** error);
/// For good: later runs that are given the token are cancelled too.
bridle_status bridle_token_cancel(bridle_token* token, bridle_report** error);
void bridle_token_free(bridle_token* token);

// ---- Host functions ----

typedef int32_t bridle_form;
enum {
  BRIDLE_FORM_SCALAR = 0,  ///< A bool, or a number of 32 or 64 bits.
  BRIDLE_FORM_VEC2 = 1,    ///< These three are of f32.
  BRIDLE_FORM_VEC3 = 2,
  BRIDLE_FORM_VEC4 = 3,
  BRIDLE_FORM_ARRAY = 4  ///< Read-only, of any type but bool and f16. It is never a result.
};

/// Of a parameter or a result.
typedef struct bridle_host_type {
  bridle_type type;
  bridle_form form;
  uint64_t longest;  ///< An array's largest length.
} bridle_host_type;

/// Packed and aligned values of the parameter's type, which last until the call returns.
typedef struct bridle_host_argument {
  const void* data;
  size_t count;
} bridle_host_argument;

typedef struct bridle_host_function {
  size_t size;
  const char* name;  ///< Dotted, as in `world.height`.
  const bridle_host_type* parameters;
  size_t parameter_count;
  const bridle_host_type* result;  ///< NULL: it gives no value.
  uint64_t worst_cost;             ///< Of one call, in ops. It must be stated: from 1 to 2^32.
  uint32_t open_to;                ///< Who may call it besides the host: `1 << origin` for each.
  uint32_t flags;
  /// Writes the result's packed values and returns NULL, or fails by returning a message. That is copied on
  /// the same thread, once the call has returned.
  const char* (*call)(void* context, const bridle_host_argument* arguments, void* result);
  /// What a call counts, which is held between 1 and the worst cost. NULL: it counts the worst.
  uint64_t (*cost)(void* context, const bridle_host_argument* arguments);
  /// May be NULL. If the function was defined, this is called once, on any thread, when no runtime, kernel or
  /// job can call it any more.
  void (*release)(void* context);
  void* context;
} bridle_host_function;
enum {
  /// A flag. Without it, the function never runs at the same time as itself or another such of its runtime.
  BRIDLE_THREAD_SAFE = 1,
  /// A flag: the host's word that equal arguments give the same result, cost and failure, with no other
  /// effect.
  BRIDLE_REPEATABLE = 2
};

/// For the kernels that are compiled from now on.
bridle_status bridle_define(bridle_runtime* runtime, const bridle_host_function* function,
                            bridle_report** error);

// ---- Jobs ----

/// Returns at once. It gives a wrong call or a refusal, and leaves the rest to the job.
bridle_status bridle_submit(bridle_runtime* runtime, const bridle_kernel* kernel,
                            const bridle_arguments* arguments, const bridle_run_options* options,
                            bridle_job** job, bridle_report** error);
/// Works on the job until it ends, and gives what `bridle_run` would have, on every call.
bridle_status bridle_job_wait(const bridle_job* job, bridle_report** report);
/// Only sleeps, for at most this long, which may be 0.
bridle_status bridle_job_poll(const bridle_job* job, uint64_t nanoseconds, bool* has_ended,
                              bridle_report** error);
bridle_status bridle_job_progress(const bridle_job* job, bridle_report** report);
/// Returns at once. A job that has already run its last element may still succeed.
bridle_status bridle_job_cancel(bridle_job* job, bridle_report** error);
/// Cancels the job and waits for it, so that its arrays can then be freed.
void bridle_job_free(bridle_job* job);

// ---- Tickets ----

/// Takes the job's share of the ledger, or gives the refusal. It never waits, and reads no array.
bridle_status bridle_admit(bridle_runtime* runtime, const bridle_kernel* kernel,
                           const bridle_arguments* arguments, const bridle_run_options* options,
                           bridle_ticket** ticket, bridle_report** error);
bridle_status bridle_ticket_describe(const bridle_ticket* ticket, bridle_report** report);
/// Each of these two uses the ticket up, which must still be freed. The runtime must have the ticket's
/// ledger.
bridle_status bridle_ticket_run(bridle_ticket* ticket, bridle_runtime* runtime, bridle_report** report);
bridle_status bridle_ticket_submit(bridle_ticket* ticket, bridle_runtime* runtime, bridle_job** job,
                                   bridle_report** error);
/// Returns the share of one that was not used.
void bridle_ticket_free(bridle_ticket* ticket);

// ---- Slots ----

bridle_status bridle_slot_new(bridle_runtime* runtime, bridle_slot** slot, bridle_report** error);
/// The next run tries it. It replaces an offer that has not been tried.
bridle_status bridle_slot_offer(bridle_slot* slot, const bridle_kernel* kernel, bridle_report** error);
/// An offered kernel runs all or nothing. If it succeeds it becomes the current one, and if it fails, the
/// current one runs instead. Inputs and params that a kernel does not declare are left out.
bridle_status bridle_slot_run(bridle_slot* slot, const bridle_arguments* arguments,
                              const bridle_run_options* options, bridle_report** report);
/// A kernel to free, or NULL if none has run.
bridle_status bridle_slot_current(const bridle_slot* slot, bridle_kernel** kernel, bridle_report** error);
/// Reports the `failure` for which the last offer was dropped, if it was.
bridle_status bridle_slot_describe(const bridle_slot* slot, bridle_report** report);
void bridle_slot_free(bridle_slot* slot);

// ---- Formulas ----

bridle_status bridle_formula_new(const char* text, bridle_formula** formula, bridle_report** error);
bridle_status bridle_formula_describe(const bridle_formula* formula, bridle_report** report);
/// Gives a kernel and its arguments, to run like any other and to free. In `values`, inputs are arrays,
/// params are single numbers, and the output `result` may be set. Reports the result's `type` and `shape`.
bridle_status bridle_formula_bind(const bridle_formula* formula, const bridle_runtime* runtime,
                                  const bridle_arguments* values, bridle_kernel** kernel,
                                  bridle_arguments** arguments, bridle_report** report);
void bridle_formula_free(bridle_formula* formula);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
