#include "runtime/planner.hpp"

#include <algorithm>
#include <bit>

#include "models/error.hpp"

namespace tutti {
namespace {

/// Ranking the choices takes far longer than a small call, so sizes share one in four steps to each doubling.
Bytes typical_size(Bytes bytes) {
  const Bytes step = std::max<Bytes>(16, std::bit_floor(bytes) / 4);
  return (bytes + step - 1) / step * step;
}

}  // namespace

Planner::Planner(Fabric fabric, int rank, bool serial_channels)
    : fabric_(std::move(fabric)),
      layout_(Layout::of(fabric_)),
      programs_(layout_, rank),
      serial_channels_(serial_channels) {
  force({});
}

// Between two GPUs, PCIe may split the 128 bytes that LL128 needs whole, and the runtime cannot tell it from NVLink.
bool Planner::is_safe(Protocol protocol) const {
  return protocol != Protocol::ll128 || std::ranges::count(fabric_.seats(), 0, &Seat::gpu) == fabric_.ranks();
}

void Planner::force(const Constraints& constraints) {
  constraints.check_channels(fabric_.topology().library.max_channels);
  if (constraints.protocol && !is_safe(*constraints.protocol))
    throw InputError("ll128 cannot run between separate GPUs");
  constraints_ = constraints;
  if (serial_channels_ && !constraints.channels) constraints_.channels = 1;
  selectors_.clear();
  choices_.clear();
}

void Planner::check(const Call& call) const {
  const Algorithm* forced = constraints_.algorithm;
  if (forced == nullptr || programs_.find(forced, call.collective, call.root) != nullptr) return;
  constraints_.check_algorithm(call.collective, layout_);
  throw InputError("{} is too large for a kernel at {} ranks", forced->name, fabric_.ranks());
}

Candidate Planner::plan(const Call& call) {
  Selector& selector = selectors_.try_emplace({call.collective, call.root}, fabric_, call, constraints_).first->second;
  const Bytes typical = typical_size(call.count_bytes());
  Choice& choice = choices_[{call.collective, call.root, typical}];
  if (choice.algorithm == nullptr) {
    const std::vector<Candidate> ranked = selector.candidates(typical, {});
    choice = std::ranges::find_if(ranked, [&](const Candidate& candidate) {
               return is_safe(candidate.choice.protocol) &&
                      programs_.find(candidate.choice.algorithm, call.collective, call.root) != nullptr;
             })->choice;
  }
  return selector.plan(choice, call.count_bytes());
}

}  // namespace tutti
