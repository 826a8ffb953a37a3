#pragma once

#include "sim/flow_network.hpp"

namespace tutti {

/// The same times as `network`, sooner: while a link has room for all of its flows at their limits, each is only a
/// timer. Sharing a link costs time for every flow on it at every event, and a folded chain puts hundreds on one.
std::unique_ptr<FlowNetwork> with_uncontended_flows_as_timers(std::unique_ptr<FlowNetwork> network);

}  // namespace tutti
