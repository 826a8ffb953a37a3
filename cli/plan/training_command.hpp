#pragma once

#include <CLI/App.hpp>

#include "cli/commands.hpp"
#include "cli/plan/plan_options.hpp"
#include "sim/plan/training_search.hpp"

namespace tutti::cli {

/// What `tutti plan --train` takes beside the options that it shares with serving.
struct TrainingOptions {
  bool wanted = false;
  plan::TrainingQuestion question;
};

/// Call it once the options of the group "Serving" are there, which --train then excludes.
std::shared_ptr<const TrainingOptions> add_training_options(CLI::App& command);

ExitStatus run_training_plan(const PlanOptions& shared, const TrainingOptions& options);

}  // namespace tutti::cli
