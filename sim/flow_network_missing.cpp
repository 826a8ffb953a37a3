#include "models/error.hpp"
#include "sim/flow_network.hpp"

namespace tutti {

std::unique_ptr<FlowNetwork> make_flow_network(Seconds /*horizon*/) {
  throw InputError("this build has no simulator; install SimGrid (apt-get install libsimgrid-dev) and build again");
}

}  // namespace tutti
