#pragma once

#include "sim/tuning/timings.hpp"

namespace tutti::tuning {

/// The few choices that the estimate gives a chance at one size, the favourite first: the best of several algorithms
/// and protocols, with other channels and chunks for the best of those. `breadth` widens it, from 1 on.
std::vector<Choice> shortlist(const Timings& timings, const std::vector<Choice>& choices, Bytes size, bool with_chunks,
                              int breadth = 1);

}  // namespace tutti::tuning
