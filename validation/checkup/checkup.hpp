#pragma once

#include "algorithms/progress.hpp"
#include "validation/checkup/check.hpp"
#include "validation/checkup/shortfall.hpp"
#include "validation/team.hpp"

namespace tutti::checkup {

struct Plan {
  std::optional<BenchBackend> backend = {};
  std::optional<std::string> topology = {};  ///< By default the detected one.
  std::vector<std::string> overrides = {};
  std::optional<Bytes> size = {};
  std::optional<double> tolerance = {};
  Progress progress = {};
};

struct Report {
  std::vector<HostChecks> hosts = {};
  std::vector<Check> job = {};
  Sites sites = {};
  Bytes size = 0;
  std::vector<Path> paths = {};
  std::vector<Verdict> verdicts = {};  ///< One for each path.

  [[nodiscard]] bool has_problem() const;
};

/// Of this process's host alone.
Report check_host(const Plan& plan);

/// Every host, and the paths between the ranks. All processes call it, and only the first gets a whole report.
Report check_job(const Team& team, const Plan& plan);

}  // namespace tutti::checkup
