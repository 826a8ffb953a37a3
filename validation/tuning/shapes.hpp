#pragma once

#include <set>

#include "models/placement.hpp"
#include "models/tuning/table.hpp"

// Between the shapes in a table and the jobs that run.
namespace tutti::tuning {

/// A run tells its hosts (or 0), but not its NVLink domains. Those come from the table's system or from its jobs.
/// Throws InputError where the jobs leave that open.
Shape shape_of_run(const Table& table, int ranks, int nodes, std::set<std::string>& notes);

/// A job for each shape that the table names. None if it names none, and an InputError if none fits the topology.
std::vector<Placement> jobs_named_by(const Table& table, const Topology& topology, std::vector<std::string>& notes);

}  // namespace tutti::tuning
