#include <algorithm>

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

}  // namespace tutti::kernels
