#include "kernels/crew.hpp"
#include "kernels/entry_points.hpp"

namespace tutti::kernels {
namespace {

template <class Wire>
void run_channels(const Launch& launch) {
  Workspace workspace;
  for (std::uint32_t channel = 0; channel < launch.slicing.channels; ++channel) {
    run_channel<Wire>(launch, channel, workspace);
  }
}

}  // namespace

void run_on_host(const Launch& launch, DataType type, Protocol protocol) {
  with_element(type, [&]<class T>(T) {
    protocol == Protocol::ll ? run_channels<LowLatency<T>>(launch) : run_channels<Simple<T>>(launch);
  });
}

}  // namespace tutti::kernels
