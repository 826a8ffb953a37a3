#pragma once

#include "cli/report.hpp"

// The sentences about a serving plan, from its document.
namespace tutti::cli {

/// The model, the traffic and the target, then each system's precisions.
std::vector<std::string> serving_setting(const Json& document);
/// The answer: the ratios, and what does not fit or misses the target.
std::vector<std::string> serving_verdicts(const Json& document);
std::string serving_trust(const Json& document);

}  // namespace tutti::cli
