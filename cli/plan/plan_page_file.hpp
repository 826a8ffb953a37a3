#pragma once

#include "cli/plan/plan_options.hpp"
#include "cli/plan/plan_page.hpp"

// plan's --report. Neither function does anything without it.
namespace tutti::cli {

/// Throws InputError if the page would replace an input, or cannot be written.
void expect_free_plan_page(const PlanOptions& options);

/// A file that ends in .svg gets the frontiers alone.
void write_plan_page(const PlanOptions& options, const Json& document, const PlanWords& words);

}  // namespace tutti::cli
