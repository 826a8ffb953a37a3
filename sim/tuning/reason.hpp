#pragma once

#include "sim/tuning/timings.hpp"

namespace tutti::tuning {

/// One sentence on why `later` takes over at `size`. Both were simulated there and one byte below.
std::string reason_for(const Timings& timings, const Choice& earlier, const Choice& later, Bytes size);

}  // namespace tutti::tuning
