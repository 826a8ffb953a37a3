#include "kernels/channel.hpp"
#include "kernels/entry_points.hpp"

namespace tutti::kernels {
namespace {

template <class Wire>
void run_channels(const Launch& launch) {
  Workspace workspace;
  for (std::uint32_t channel = 0; channel < launch.slicing.channels; ++channel) {
    Channel<Wire>(launch, channel, workspace).run();
  }
}

}  // namespace

void run_on_host(const Launch& launch, DataType type, Protocol protocol) {
  with_element(type, [&]<class T>(T) {
    protocol == Protocol::ll ? run_channels<LowLatency<T>>(launch) : run_channels<Simple<T>>(launch);
  });
}

}  // namespace tutti::kernels
