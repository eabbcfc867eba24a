// What the host and the resident worker exchange. Plain data.
//
// The worker is one workgroup, which interprets bytecode. A job arrives as a *packet*, and becomes the start
// of the workgroup's memory:
//
//     header, constants, code, inputs | inouts | status, outputs | log | locals
//     |------------- the packet --------------|------ zeros ----|
//                                     |----------- the answer ----------|
//
// In the ring, each word of a packet or an answer is the low half of a u64 whose high half is the job's
// number. So either side can tell that all has arrived, and neither needs a fence or any order of writes.
#pragma once

#include "ir/op.hpp"

#include <cstdint>
#include <span>

namespace bridle::spirv::worker {

inline constexpr std::uint32_t invocations = 256;
inline constexpr std::uint32_t memory_words = 7936;
inline constexpr std::uint32_t workgroup_bytes = 32 << 10;

inline constexpr std::uint32_t slots = 4;
inline constexpr std::uint64_t slot_bytes = 64 << 10;
/// After the packets' slots, a u64 that asks the worker to leave. After the answers', one that it sets as it
/// leaves: 2^32 plus the number of the job that it would have run next.
inline constexpr std::uint64_t signal_offset = slots * slot_bytes;

/// The instructions that an invocation may run for one job.
inline constexpr std::uint32_t most_steps = 1 << 14;

/// Places in memory count words.
enum Header : std::uint8_t {
  sizes,  ///< The packet's words, and in the upper half, where the zeros end and the log starts.
  elements,
  code_start,
  answer_start,
  log_end,  ///< After it is room for one more record, and then each invocation's locals.
  locals_start,
  local_bytes,
  header_words = 8,
};

/// It follows the packet.
enum Answer : std::uint8_t {
  work,
  steps,          ///< Of the slowest invocation. At `most_steps`, it gave up.
  fault_element,  ///< Its complement, or 0.
  fault_site,
  fault_detail_low,
  fault_detail_high,
  log_words,  ///< Past the log's room, records were lost.
  status_words = 8,
};

/// An instruction is three words: `code | d << 8 | a << 16`, `b | c << 16` and `n`. A register holds a
/// value's bits. An operand past the registers is that many words into memory, where a u64 lies.
inline constexpr std::uint32_t instruction_words = 3;
inline constexpr std::uint32_t registers = 128;
inline constexpr std::uint32_t element_register = 0;
inline constexpr std::uint32_t locals_register = 1;  ///< Their address.
/// An address below this is a byte of the workgroup's memory.
inline constexpr std::uint64_t least_device_address = 1 << 16;

enum class Code : std::uint8_t {
  end,         ///< Of an element.
  select,      ///< d = a ? b : c
  jump_if,     ///< To word n, if a is not b.
  count,       ///< n, if a holds.
  fault,       ///< At site n with the detail b, if a holds.
  load,        ///< d = the `n % 16` bytes at `c + a * (n / 16)` if b holds, and else 0.
  store,       ///< Of register d, likewise.
  reserve,     ///< d = the address of n more words of the log.
  arithmetic,  ///< From here on, in the order of `arithmetic_codes`: d = op(a, b, c).
};

struct Arithmetic {
  ir::Op op;
  ir::Type operand;
  ir::Type result;

  bool operator==(const Arithmetic&) const = default;
};
std::span<const Arithmetic> arithmetic_codes();

/// A record of the log starts with its kind and its element, and then has a u64 for each value. A kind is an
/// emitter's number, or this plus a table's, whose values are the cell, the component and what is combined.
inline constexpr std::uint32_t scatter_record = 1 << 16;
inline constexpr std::uint32_t record_header_words = 2;

}  // namespace bridle::spirv::worker
