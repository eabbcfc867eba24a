#include "backend/spirv/worker_shader.hpp"

#include "backend/spirv/parameters.hpp"
#include "backend/spirv/worker_interpreter.hpp"

namespace bridle::spirv::worker {
namespace {

using ir::Type;

constexpr std::uint32_t steps_of_poll = 8;
// Covers the turns that unpack and answer.
constexpr std::uint32_t steps_of_job = 128;
// An invocation has this many words under way at once. A small packet arrives with the poll that finds it.
constexpr std::uint32_t words_of_poll = 2;
constexpr std::uint32_t words_of_turn = 4;

// What the invocations must agree on.
enum Notice : std::uint8_t { found_sizes, is_dismissed, is_torn, notices };

class Builder {
 public:
  explicit Builder(bool has_f64) : has_f64_(has_f64) {}

  Shader run() {
    module_.set(job_, first_job_.id());
    module_.loop([&] { poll(); });
    module_.branch(self_.equals(0), [&] {
      post(answers_ + signal_offset, Number(module_, job_).constant(1), {module_, job_});
    });
    return {.words = module_.finish(invocations), .nesting = module_.nesting(), .uses_f64 = has_f64_};
  }

 private:
  void add_to(Variable variable, const Number::Other& amount) {
    module_.set(variable, (Number(module_, variable) + amount).id());
  }
  Number in_slot(Number start, Number word) {
    return start + (Number(module_, job_) % slots).wide() * slot_bytes + (word % (slot_bytes / 8)).wide() * 8;
  }
  Number fetch(Number address) {
    return {module_, Type::u64, module_.load_volatile(Type::u64, address.id())};
  }
  void post(Number address, Number high, Number low) {
    module_.store_volatile(Type::u64, address.id(), (high.wide() << 32 | low).id());
  }

  std::vector<Number> fetch_words(Number first, std::uint32_t count) {
    std::vector<Number> words;
    words.reserve(count);
    for (std::uint64_t k = 0; k < count; ++k)
      words.push_back(fetch(in_slot(packets_, first + k * invocations)));
    return words;
  }

  void keep_words(const std::vector<Number>& words, Number first, Number end) {
    for (std::uint64_t k = 0; k < words.size(); ++k) {
      const Number place = first + k * invocations;
      module_.branch(place < end, [&] {
        memory_.set(place, words[k].low());
        module_.branch(
            words[k].high().differs_from(Number(module_, job_)), [&] { notices_.set(is_torn, 1); }, {}, true);
      });
    }
  }

  void for_own_places(Number first, Number end, std::uint64_t words,
                      const std::function<void(Number)>& visit) {
    const Variable next = module_.variable(Type::u32);
    module_.set(next, (first + self_).id());
    module_.loop([&] {
      const Number place(module_, next);
      module_.exit_if(place >= end);
      visit(place);
      add_to(next, words * invocations);
    });
  }

  void poll() {
    const std::vector<Number> words = fetch_words(self_, words_of_poll);
    const Number dismissal = fetch(packets_ + signal_offset);
    module_.branch(self_.equals(0), [&] {
      notices_.set(found_sizes, words[0].low().only_if(words[0].high().equals(Number(module_, job_))));
      notices_.set(is_dismissed, dismissal.low());
      notices_.set(is_torn, 0);
    });
    module_.barrier();
    const Number found = notices_.get(found_sizes);
    const Number patience = most_idle_polls_.only_if(notices_.get(is_dismissed).equals(0));
    add_to(idle_polls_, 1);
    module_.branch(found.differs_from(0), [&] { take_job(words, found & 0xFFFF, found >> 16); });
    module_.barrier();
    add_to(spent_, steps_of_poll);
    module_.exit_if(patience < Number(module_, idle_polls_));
    module_.exit_if(Number(module_, spent_) >= steps_);
  }

  void take_job(const std::vector<Number>& first_words, Number packet_end, Number zeros_end) {
    keep_words(first_words, self_, packet_end);
    for_own_places(self_.constant(std::uint64_t{words_of_poll} * invocations), packet_end, words_of_turn,
                   [&](Number place) { keep_words(fetch_words(place, words_of_turn), place, packet_end); });
    for_own_places(packet_end, zeros_end, 1, [&](Number place) { memory_.set(place, 0); });
    module_.barrier();
    add_to(spent_, steps_of_job);
    module_.branch(notices_.get(is_torn).equals(0), [&] {
      interpret(module_, memory_, packet_end, has_f64_);
      answer(zeros_end + memory_.get(packet_end + log_words));
      add_to(spent_, memory_.get(packet_end + steps));
      add_to(job_, 1);
      module_.set(idle_polls_, module_.u32(0));
    });
  }

  void answer(Number wanted_end) {
    const Number start = memory_.get(answer_start);
    const Number room = memory_.get(log_end);
    for_own_places(start, wanted_end.only_if(wanted_end < room, room), 1, [&](Number place) {
      post(in_slot(answers_, place - start), {module_, job_}, memory_.get(place));
    });
  }

  const bool has_f64_;
  Module module_;
  Parameters parameters_{module_};
  // In the order of a Shift.
  const Number packets_ = parameters_.next_u64();
  const Number answers_ = parameters_.next_u64();
  const Number first_job_ = parameters_.next_u32();
  const Number most_idle_polls_ = parameters_.next_u32();
  const Number steps_ = parameters_.next_u32();

  const Number self_{module_, spv::BuiltIn::LocalInvocationIndex};
  const Memory memory_{module_};
  const Memory notices_{module_, notices};
  const Variable job_ = module_.variable(Type::u32);
  const Variable idle_polls_ = module_.variable(Type::u32);
  const Variable spent_ = module_.variable(Type::u32);
};

}  // namespace

Shader make_shader(bool has_f64) { return Builder(has_f64).run(); }

std::vector<std::uint32_t> pack(const Shift& shift) {
  Packer packer({});
  packer.add(Type::u64, shift.packets).add(Type::u64, shift.answers);
  return packer.add(Type::u32, shift.first_job)
      .add(Type::u32, shift.most_idle_polls)
      .add(Type::u32, shift.steps)
      .words();
}

}  // namespace bridle::spirv::worker
