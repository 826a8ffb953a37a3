#include "cli/bench/bench_report.hpp"

#include <fmt/core.h>

namespace tutti::cli {
namespace {

void print_results(Format format, Json setup, Json results) {
  if (format == Format::csv) {
    for (Json& record : results) record.update(setup);
    print_csv(results);
  }
  if (format == Format::json) {
    setup["results"] = results;
    print_json(setup);
  }
  flush_output();
}

}  // namespace

std::string describe_devices(const Team& team) {
  const std::string devices =
      team.gpus() > 0 ? fmt::format("{} x {}", team.gpus(), team.device(team.first_rank()).name()) : "the host";
  return team.nodes() > 1 ? fmt::format("{} across {} nodes", devices, team.nodes()) : devices;
}

Json bench_setup(const Team& team, const BenchMethod& method) {
  return {{"schema", 1},
          {"library", "tutti"},
          {"backend", backend_names.at(static_cast<std::size_t>(team.backend()))},
          {"device", team.device(team.first_rank()).name()},
          {"nodes", team.nodes()},
          {"ranks", team.ranks()},
          {"distinct_gpus", team.gpus()},
          {"graph", method.graph}};
}

ExitStatus finish_bench(const Team& team, Format format, const Json& setup, const Json& results, std::uint64_t wrong) {
  // A launcher ends the job at the first status other than 0, so none may leave before the results are out.
  team.succeed_together([&] {
    if (team.first_rank() != 0) return;
    print_results(format, setup, results);
    if (wrong > 0) fmt::print(stderr, "tutti: {} elements were wrong\n", wrong);
  });
  return wrong == 0 ? fine : finding;
}

}  // namespace tutti::cli
