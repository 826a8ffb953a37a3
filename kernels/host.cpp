#include <algorithm>

#include "kernels/courier.hpp"
#include "kernels/crew.hpp"
#include "kernels/entry_points.hpp"
#include "kernels/hop_group.hpp"
#include "kernels/low_latency.hpp"

namespace tutti::kernels {

void run_on_host(const Launch& launch) {
  Workspace workspace;
  std::fill_n(workspace.links, -2 * Port::scratch, Link{});  // Read along with the others, though never used.
  for (std::uint32_t channel = 0; channel < launch.slicing.channels; ++channel) run_channel(launch, channel, workspace);
}

void run_on_host(const LineLaunch& launch, Protocol protocol) {
  if (protocol == Protocol::ll) return LowLatency<Protocol::ll>(launch, {0, 1}).run(nullptr);
  LowLatency<Protocol::ll128>(launch, {0, 1}).run(nullptr);
}

void run_on_host(const HopGroup<max_hop_calls>& group) {
  Mailboxes rings[max_peers];
  HopRunner<max_hop_calls>(group, {0, 1}, rings).run();
}

void run_on_host(const Exchange<max_parcels>& exchange) {
  Delivery deliveries[max_parcels];
  Courier<max_parcels>(exchange, {0, 1}, deliveries).run();
}

}  // namespace tutti::kernels
