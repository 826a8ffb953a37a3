#include "runtime/planner.hpp"

namespace tutti {
namespace {

constexpr std::size_t max_remembered_plans = 4096;

}  // namespace

void Planner::force(const Constraints& constraints) {
  constraints.check_channels(fabric_.topology().library.max_channels);
  constraints_ = constraints;
  if (serial_channels_ && !constraints.channels) constraints_.channels = 1;
  selectors_.clear();
  plans_.clear();
}

Candidate Planner::plan(const Call& call) {
  const std::tuple key{call.collective, call.root, call.count_bytes()};
  if (const auto found = plans_.find(key); found != plans_.end()) return found->second;

  Selector& selector =
      selectors_.try_emplace({call.collective, call.root}, fabric_, call.collective, call.root, constraints_)
          .first->second;
  if (plans_.size() == max_remembered_plans) plans_.clear();
  return plans_[key] = selector.candidates(call.count_bytes()).front();
}

}  // namespace tutti
