#pragma once

#include "cli/commands.hpp"
#include "validation/suites/suite.hpp"

namespace tutti::cli {

/// Runs the suites, and prints their cells and summaries. A wrong result of either library is a finding.
ExitStatus report_suites(const SuitePlan& plan, Format format);

}  // namespace tutti::cli
