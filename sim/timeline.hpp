#pragma once

#include <string>

#include "sim/simulation.hpp"

namespace tutti {

/// A run in the JSON trace format that Perfetto opens: a track for each worker's steps, and its messages above it.
std::string timeline_json(const Job& job, const Outcome& outcome);
/// The same of a TokenPlayer's outcome.
std::string timeline_json(const TokenJob& job, const Numbers& outcome);

}  // namespace tutti
