// A job that is bound and checked, with its part in the ledger. Every run starts as one.
#pragma once

#include "admission/account.hpp"
#include "runtime/assignment.hpp"

#include <bridle/job.hpp>

#include <memory>

namespace bridle::runtime {

/// These throw `bad_input` for an option that has no meaning.
void validate_threads(unsigned threads);
plan::Forced validate(const RunOptions& options, const Binding& binding);

struct Order {
  /// `arguments` must outlive it, unless they are moved into `kept` afterwards, which leaves their entries in
  /// place. Throws if the call is wrong, but asks nothing of the ledger yet.
  Order(std::shared_ptr<CompiledKernel> kernel, const Arguments& arguments, RunOptions options,
        std::shared_ptr<admission::Account> account, std::optional<backend::Range> portion = {});

  /// Throws the refusal, if there is one.
  void require(const std::optional<admission::Refusal>& refusal) const;
  /// Its terms count once it holds its share.
  Assignment assignment() const { return {kernel, binding, options, forced, footprint, share.terms()}; }

  const std::shared_ptr<CompiledKernel> kernel;
  const RunOptions options;
  const Binding binding;
  const Footprint footprint;
  plan::Forced forced;
  std::unique_ptr<Arguments> kept;  // Apart, since malloc is much slower for more than a KiB.
  admission::Account::Share share;
};

}  // namespace bridle::runtime
