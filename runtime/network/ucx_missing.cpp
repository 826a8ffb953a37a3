#include "runtime/error.hpp"
#include "runtime/network/messenger.hpp"

namespace tutti {

std::unique_ptr<Messenger> open_messenger(const NetworkDevices& /*devices*/, Recipient& /*recipient*/) {
  throw RuntimeError(
      ncclSystemError,
      "ranks on other nodes need UCX, which this build lacks. Run apt-get install libucx-dev and rebuild");
}

}  // namespace tutti
