#pragma once

#include "cli/report.hpp"
#include "sim/explanation.hpp"

namespace tutti::cli {

Json links_record(const std::vector<Explanation::BusyLink>& links, Seconds time);
Json explanation_record(const Explanation& explanation, Seconds time);
/// `result` is a result record that holds an explanation.
void print_explanation(const std::string& topology, const Json& result);

}  // namespace tutti::cli
