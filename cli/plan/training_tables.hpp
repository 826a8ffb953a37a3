#pragma once

#include "cli/plan/plan_words.hpp"

// The words and tables of a training plan, from its document.
namespace tutti::cli {

PlanWords training_words(const Json& document);

/// As CSV, it prints the fastest layout of every job size.
void print_training(Format format, const Json& document);

}  // namespace tutti::cli
