#pragma once

#include "cli/report.hpp"
#include "sim/plan/serving_plan.hpp"

namespace tutti::cli {

/// All that `tutti plan` found for serving. docs/planning.md describes it. Tables and pages are made from it alone.
Json serving_document(const serving::Plan& plan);

}  // namespace tutti::cli
