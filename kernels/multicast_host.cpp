#include "kernels/multicast_channel.hpp"

namespace tutti::kernels {

void multicast_on_host(const MulticastLaunch& launch, DataType type) {
  with_element(type, [&]<class T>(T) {
    for (std::uint32_t channel = 0; channel < launch.call.slicing.channels; ++channel) {
      MulticastChannel<T>(launch, channel).run();
    }
  });
}

}  // namespace tutti::kernels
