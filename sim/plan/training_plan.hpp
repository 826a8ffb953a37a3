#pragma once

#include "sim/plan/systems.hpp"
#include "sim/plan/training_search.hpp"

namespace tutti::plan {

struct TrainedSystem {
  Topology topology;
  Roofline roofline;
  TrainingFindings findings;
  std::optional<TrainingFindings> unchanged = {};  ///< Without the overrides.
};

struct TrainingComparison {
  std::size_t system = 0;
  std::size_t reference = 0;
  /// The best of the reference's GPUs on the system's fabric. The rest of the ratio is the GPU's.
  std::optional<TrainingPoint> with_fabric = {};
};

struct TrainingPlan {
  llm::Model model;
  TrainingQuestion question;
  std::vector<TrainedSystem> systems = {};
  std::vector<TrainingComparison> comparisons = {};  ///< Of each system with the slowest, among those with an answer.
  std::vector<std::string> notes = {};
};

/// Throws InputError.
TrainingPlan plan_training(const llm::Model& model, const TrainingQuestion& question,
                           const std::vector<System>& systems, const Libraries& libraries = {});

}  // namespace tutti::plan
