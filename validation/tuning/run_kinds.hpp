#pragma once

#include <set>

#include "models/tuning/table.hpp"
#include "validation/results/measurement.hpp"

namespace tutti::tuning {

/// Runs that differ in their type, operator, root or launch are not repeats. Keeps the table's kind where it
/// `has_calls` and there are such runs, and otherwise the commonest. The table's calls become those that are kept.
void keep_one_kind(std::vector<Measurement>& runs, Table& table, bool has_calls, std::set<std::string>& notes);

}  // namespace tutti::tuning
