#pragma once

#include "cli/plan/plan_words.hpp"

// The words and tables of a serving plan, from its document.
namespace tutti::cli {

PlanWords serving_words(const Json& document);

/// As CSV, it prints every point of each frontier.
void print_serving(Format format, const Json& document);

}  // namespace tutti::cli
