#pragma once

#include "algorithms/progress.hpp"
#include "models/placement.hpp"
#include "validation/results/measurement.hpp"
#include "validation/tuning/probes.hpp"

// Times for a check that do not come from this machine.
namespace tutti::tuning {

/// A run with an algorithm and a protocol stands for those of the table that differ from it only in what it left open.
/// It takes runs of one kind, which becomes that of the table's calls.
std::vector<Evidence> evidence_in(std::vector<Measurement> results, Table& table, bool has_calls, const Scope& scope,
                                  std::vector<std::string>& notes);

/// Simulates the table's choices, and searches for better ones. The table's system becomes the topology's.
std::vector<Evidence> evidence_from_simulating(const Topology& topology, const std::vector<Placement>& jobs,
                                               Table& table, const Scope& scope, std::vector<std::string>& notes,
                                               const Progress& progress);

}  // namespace tutti::tuning
