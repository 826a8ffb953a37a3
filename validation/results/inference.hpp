#pragma once

#include <span>

#include "validation/results/run.hpp"

// What a table's own figures tell, where its header is silent or missing.
namespace tutti::results {

/// From the program's word, a command line, the file's name or the columns, in that order. `ranks` is 0 if unknown.
/// Throws InputError where none of them settles it.
TestName identify_test(const Run& run, int ranks, Collector& collector);

/// The one rank count that fits the rows, or 0.
int implied_ranks(Collective collective, std::span<const Row> rows);

}  // namespace tutti::results
