#include <algorithm>

#include "kernels/courier.hpp"
#include "kernels/crew.hpp"
#include "kernels/entry_points.hpp"

namespace tutti::kernels {
namespace {

template <class Wire>
void run_channels(const Launch& launch) {
  Workspace workspace;
  std::fill_n(workspace.links, -2 * Port::scratch, Link{});  // Read along with the others, though never used.
  for (std::uint32_t channel = 0; channel < launch.slicing.channels; ++channel) {
    run_channel<Wire>(launch, channel, workspace);
  }
}

}  // namespace

void run_on_host(const Launch& launch, DataType type, Protocol protocol) {
  with_element(type,
               [&]<class T>(T) { with_wire<T>(protocol, [&]<class Wire>(Wire) { run_channels<Wire>(launch); }); });
}

void exchange_on_host(const Exchange<max_parcels>& exchange) {
  Delivery deliveries[max_parcels];
  run_courier(exchange, {0, 1}, deliveries);
}

}  // namespace tutti::kernels
