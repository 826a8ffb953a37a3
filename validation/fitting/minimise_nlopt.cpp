#include <nlopt.hpp>

#include "validation/fitting/minimise.hpp"

namespace tutti {

std::vector<double> minimise(Smooth function, std::vector<double> start, const std::vector<double>& lower,
                             const std::vector<double>& upper) {
  nlopt::opt optimiser(nlopt::LD_CCSAQ, start.size());
  const auto call = [](const std::vector<double>& at, std::vector<double>& gradient, void* smooth) {
    return (*static_cast<const Smooth*>(smooth))(at, gradient);
  };
  optimiser.set_min_objective(call, &function);
  optimiser.set_lower_bounds(lower);
  optimiser.set_upper_bounds(upper);
  optimiser.set_ftol_rel(1e-8);
  optimiser.set_maxeval(3000);
  double least = 0;
  optimiser.optimize(start, least);
  return start;
}

}  // namespace tutti
