#pragma once

#include "cli/commands.hpp"
#include "cli/report.hpp"
#include "models/routing.hpp"

// What the benchmark of collectives and that of tokens share.
namespace tutti::cli {

/// As in "8 x NVIDIA H100 across 2 nodes".
std::string describe_devices(const Team& team);
/// What all results share, and a reader needs in order to predict them.
Json bench_setup(const Team& team, const BenchMethod& method);
/// Prints the results, unless a table has done so.
ExitStatus finish_bench(const Team& team, Format format, const Json& setup, const Json& results, std::uint64_t wrong);

ExitStatus bench_tokens(TokenPhase phase, const SharedOptions& shared, const BenchOptions& options);

}  // namespace tutti::cli
