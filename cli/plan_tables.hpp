#pragma once

#include "cli/report.hpp"

// The words and tables of a serving plan, from its document.
namespace tutti::cli {

/// The model, the traffic and the target, then each system's precisions.
std::vector<std::string> plan_setting(const Json& document);
/// The answer in sentences: the ratios, and what does not fit or misses the target.
std::vector<std::string> plan_verdicts(const Json& document);
/// Those that have rows: deployments, costs, what overrides changed, the factors between systems, and the frontiers.
std::vector<TextTable> plan_tables(const Json& document);
std::string plan_trust(const Json& document);

/// As CSV, it prints every point of each frontier.
void print_plan(Format format, const Json& document);

}  // namespace tutti::cli
