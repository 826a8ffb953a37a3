#pragma once

#include "algorithms/progress.hpp"
#include "models/placement.hpp"
#include "validation/results/measurement.hpp"
#include "validation/tuning/probes.hpp"

// Times for a check that do not come from this machine.
namespace tutti::tuning {

/// A run with an algorithm and a protocol stands for those of the table that differ from it only in what it left open.
std::vector<Evidence> evidence_in(std::span<const Measurement> results, const Table& table, const Scope& scope,
                                  std::vector<std::string>& notes);

/// Simulates the table's choices, and searches for better ones.
std::vector<Evidence> evidence_from_simulating(const Topology& topology, const std::vector<Placement>& jobs,
                                               const Table& table, const Scope& scope, std::vector<std::string>& notes,
                                               const Progress& progress);

}  // namespace tutti::tuning
