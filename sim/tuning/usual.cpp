#include "sim/tuning/usual.hpp"

#include "algorithms/runtime_limits.hpp"
#include "algorithms/vendors/choosers.hpp"
#include "models/topology_file.hpp"

namespace tutti::tuning {
namespace {

/// The fabric by whose built-in costs Tutti's runtime would choose on this one.
Fabric as_the_runtime_sees(const Fabric& fabric) {
  const Topology& real = fabric.topology();
  Topology built_in = load_topology(built_in_topology(real.is_host()));
  built_in.device = real.device;
  Placement seats;
  Seat last = fabric.seats().front();
  int gpu = 0;
  for (const Seat& seat : fabric.seats()) {
    if (seat.node != last.node || seat.gpu != last.gpu) gpu = seat.domain == last.domain ? gpu + 1 : 0;
    seats.push_back({seat.domain, seat.domain, gpu});
    last = seat;
  }
  const bool has_multicast = last.domain == 0 && gpu > 0 && fabric.can_reduce_in(Reducer::nvswitch);
  return planning_fabric(std::move(built_in), std::move(seats), has_multicast);
}

}  // namespace

UsualChoices::UsualChoices(const Fabric& fabric, Library library, const Call& call, bool direct) {
  if (library != Library::tutti) {
    vendor_ = make_chooser(library, fabric, call, {});
    return;
  }
  const Fabric& seen = planned_on_.emplace(as_the_runtime_sees(fabric));
  own_.emplace(seen, call, within_the_runtime(seen, {}), direct).prepare_all({});
}

std::optional<Choice> UsualChoices::at(Bytes count_bytes) {
  if (!own_) {
    const Choice choice = vendor_->candidates(count_bytes, Seconds::max()).front().choice;
    return Choice{choice.algorithm, choice.protocol, 0};
  }
  for (const Candidate& candidate : own_->candidates(typical_size(count_bytes), {})) {
    if (own_->can_run(candidate.choice)) return candidate.choice;
  }
  return std::nullopt;
}

}  // namespace tutti::tuning
