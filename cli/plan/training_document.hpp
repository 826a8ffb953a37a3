#pragma once

#include "cli/report.hpp"
#include "sim/plan/training_plan.hpp"

namespace tutti::cli {

/// All that `tutti plan --train` found, with the names of serving's document where they mean the same.
/// docs/training.md describes it.
Json training_document(const plan::TrainingPlan& plan);

}  // namespace tutti::cli
