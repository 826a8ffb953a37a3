#include "models/error.hpp"
#include "validation/fitting/minimise.hpp"

namespace tutti {

// NOLINTNEXTLINE(performance-unnecessary-value-param): as the header declares it.
std::vector<double> minimise(Smooth /*function*/, std::vector<double> /*start*/, const std::vector<double>& /*lower*/,
                             const std::vector<double>& /*upper*/) {
  throw InputError("this build cannot fit. Install NLopt (apt-get install libnlopt-cxx-dev) and build again");
}

}  // namespace tutti
