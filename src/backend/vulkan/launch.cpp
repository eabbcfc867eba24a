#include "backend/vulkan/launch.hpp"

#include "backend/vulkan/device_buffer.hpp"
#include "backend/vulkan/sweep.hpp"
#include "base/failure.hpp"
#include "collect/tables.hpp"
#include "ir/evaluate.hpp"

#include <algorithm>
#include <bit>

namespace bridle::vulkan {

Launch::Launch(const Program& program, const backend::Job& job)
    : workshop_(program.workshop),
      kernel_(program.kernel),
      job_(job),
      setting_{.program = program,
               .arrays = Arrangement(kernel_, program.shader.layout, job, program.uniforms.size()),
               .limit = std::min(job.gpu.device_memory, workshop_.memory->room_for_jobs()),
               .prologue = ir::evaluate_prologue(program.native, kernel_.library, job.arguments)} {
  setting_.plan = plan_memory(setting_.arrays, workshop_.capacity, setting_.limit);
  setting_.pipelines = &program.pipelines(setting_.arrays.windowed());
}

bool Launch::move_in() {
  const MemoryPlan& plan = setting_.plan;
  claim_ = workshop_.memory->claim(plan.resident_bytes, plan.bytes_of_bay(), plan.bays, setting_.limit,
                                   job_.gpu.wake);
  if (!claim_) return false;
  const std::uint64_t bays = (claim_.get_deleter().bytes - plan.resident_bytes) / plan.bytes_of_bay();
  pacer_.emplace(workshop_.capacity, job_, plan.most_elements, bays, setting_.program.seconds_per_op);
  residents_ = Arena(*workshop_.memory, plan.residents, setting_.limit);
  find_places();
  upload_inputs();
  zero_results();
  return true;
}

void Launch::find_places() {
  for (std::size_t k = 0; k < job_.inputs.size(); ++k)
    setting_.inputs.push_back(place_of(job_.gpu.inputs, k));
  for (std::size_t k = 0; k < job_.outputs.size(); ++k)
    setting_.outputs.push_back(place_of(job_.gpu.outputs, k));
  for (std::size_t k = 0; k < job_.tables.size(); ++k) setting_.tables.push_back(residents_[k]);
  for (const auto& [k, place] : setting_.plan.inputs)
    setting_.inputs[k] = residents_[place] + zero_bytes(kernel_.inputs[k]);
  for (const auto& [k, place] : setting_.plan.outputs) setting_.outputs[k] = residents_[place];
}

void Launch::upload_inputs() {
  if (setting_.plan.inputs.empty()) return;
  const StreamPool::Loan stream = workshop_.borrow_stream();
  std::uint64_t room = workshop_.capacity.batch_bytes / 2;
  std::vector<std::size_t> small;
  for (const auto& [k, place] : setting_.plan.inputs) {
    if (job_.inputs[k].size() > room) {
      workshop_.upload(*setting_.inputs[k], job_.inputs[k], job_.gpu.workers);
    } else {
      room -= job_.inputs[k].size();
      small.push_back(k);
    }
  }
  stream->begin(workshop_.capacity.batch_bytes / 2 - room + small.size() * place_alignment);
  for (const std::size_t k : small) stream->upload(*setting_.inputs[k], job_.inputs[k]);
  for (const auto& [k, place] : setting_.plan.inputs)
    stream->zero(residents_[place], zero_bytes(kernel_.inputs[k]));
  stream->finish();
}

void Launch::zero_results() {
  std::vector<std::pair<Place, std::uint64_t>> arrays;
  arrays.reserve(job_.tables.size());
  for (std::size_t k = 0; k < job_.tables.size(); ++k)
    arrays.emplace_back(setting_.tables[k], job_.tables[k].size());
  for (std::size_t k = 0; k < job_.outputs.size() && !job_.gpu.is_partial; ++k) {
    const ir::Buffer& output = kernel_.outputs[k];
    if (setting_.arrays.outputs[k] == Home::array && output.addressed && !output.preloaded)
      arrays.emplace_back(*setting_.outputs[k], job_.outputs[k].size());
  }
  if (arrays.empty()) return;
  const StreamPool::Loan stream = workshop_.borrow_stream();
  Sweep sweep(*stream, workshop_.capacity.sweep_bytes);
  for (const auto& [place, bytes] : arrays) sweep.zero(place, bytes);
  sweep.finish();
}

backend::Pace Launch::pace() const {
  const std::scoped_lock lock(mutex_);
  return {.most_threads = pacer_->batches_at_once(),
          .granule = setting_.plan.least_elements,
          .part = pacer_->elements()};
}

Bay Launch::make_bay() const {
  const MemoryPlan& plan = setting_.plan;
  MemoryPool& pool = *workshop_.memory;
  Bay bay{.buffer = pool.take(Buffer::Use::shaders, plan.bay_bytes, setting_.limit, "a batch")};
  if (plan.signal_bytes != 0)
    bay.signal = pool.take(Buffer::Use::signalled, plan.signal_bytes, setting_.limit, "the job's counters");
  return bay;
}

backend::Tally Launch::run(backend::Range range, backend::Allowance allowance) {
  const MemoryPlan& plan = setting_.plan;
  ensure(range.count <= plan.most_elements && range.first % plan.least_elements == 0,
         "a part does not suit its device's pace");
  BatchLayout batch = setting_.arrays.lay_out(range);
  while (batch.bytes > plan.bay_bytes) {
    if (range.count <= plan.least_elements) {
      throw Error(
          Status::unsupported,
          fmt::format("element {} may read {} bytes of input `{}`, which is more than a batch has room for",
                      range.first, batch.largest.bytes,
                      batch.largest.name == nullptr ? "" : *batch.largest.name),
          {{"limit", setting_.limit}});
    }
    range.count = std::bit_floor(range.count - 1);
    batch = setting_.arrays.lay_out(range);
  }

  std::list<Bay> mine;
  std::unique_lock lock(mutex_);
  if (!idle_bays_.empty()) mine.splice(mine.end(), idle_bays_, idle_bays_.begin());
  lock.unlock();
  if (mine.empty()) mine.push_back(make_bay());
  backend::Tally tally = run_batch(setting_, batch, mine.front(), range, allowance.budget);
  lock.lock();
  idle_bays_.splice(idle_bays_.begin(), mine);
  if (tally.elements == 0) return tally;
  pacer_->measured(tally.elements, tally.seconds.compute);
  setting_.program.seconds_per_op = pacer_->seconds_per_op();
  return tally;
}

bool Launch::holds_results() const {
  return !job_.tables.empty() || std::ranges::any_of(setting_.outputs, &std::optional<Place>::has_value);
}

double Launch::scan_on_device() {
  if (setting_.plan.scan_scratch.empty()) return 0;
  const StreamPool::Loan stream = workshop_.borrow_stream();
  Sweep sweep(*stream, workshop_.capacity.sweep_bytes);
  for (const auto& [k, scratch] : setting_.plan.scan_scratch)
    setting_.program.trees.scan(sweep, *kernel_.outputs[k].scan, {*setting_.outputs[k], job_.elements},
                                residents_[scratch]);
  return sweep.finish();
}

double Launch::finish(const collect::Workers& workers) {
  const double seconds = scan_on_device();
  for (const auto& [k, place] : setting_.plan.outputs)
    workshop_.download(job_.outputs[k], residents_[place], workers);
  std::vector<std::span<std::byte>> leaves = job_.outputs;
  for (const auto& [k, scratch] : setting_.plan.scan_scratch) leaves[k] = {};
  collect::scan_outputs(kernel_, leaves, workers);
  return seconds;
}

void Launch::hand_in_tables(const collect::Workers& workers) {
  for (std::size_t k = 0; k < job_.tables.size(); ++k) {
    const auto add = [&](std::uint64_t offset, std::span<const std::byte> piece) {
      collect::merge_table(kernel_.tables[k], job_.tables[k].subspan(offset, piece.size()), piece.data());
    };
    workshop_.download(setting_.tables[k], job_.tables[k].size(), cell_bytes(kernel_.tables[k]), add,
                       workers);
  }
}

}  // namespace bridle::vulkan
