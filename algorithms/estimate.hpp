#pragma once

#include "algorithms/job.hpp"

namespace tutti {

/// From the critical path of one slice, and the slower of the pipeline and the busiest resource for the rest.
Seconds estimate(const Job& job);

}  // namespace tutti
