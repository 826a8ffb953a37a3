#pragma once

#include <vector>

#include "sim/plan/training_step.hpp"

namespace tutti::plan {

/// The parts of a layout that the user has fixed. The search tries all sensible values of the others.
struct TrainingPins {
  std::optional<int> tp = {};
  std::optional<int> dp = {};
  std::optional<int> pp = {};
  std::optional<int> ep = {};
  std::optional<int> interleave = {};
  std::optional<int> micro_batch = {};
  std::optional<Sharding> sharding = {};
  std::optional<bool> recompute = {};  ///< Every layer or none. Otherwise, as few as memory allows.
};

struct TrainingQuestion {
  TrainingWork work = {};
  llm::Precision precision = llm::Precision::bf16;  ///< Of the matrix products.
  bool overlap = true;
  int gpus = 1024;  ///< Of the largest job.
  int least_gpus = 1;
  TrainingPins pins = {};
  std::optional<Seconds> target = {};  ///< The longest step.
};

struct TrainingPoint {
  TrainingLayout layout;
  TrainingMemory memory;
  StepTime step = {};
  double tokens_per_gpu = 0;  ///< In a second.
  double mfu = 0;
};

/// Why no job within the limit fits in memory. Its points have no times.
struct TrainingMisfit {
  TrainingPoint nearest;                       ///< The layout that needs least.
  std::optional<TrainingPoint> smallest = {};  ///< Of the larger jobs that fit.
  bool drops_pins = false;                     ///< No job with the pins fits, so `smallest` is one without them.
};

struct TrainingFindings {
  std::vector<TrainingPoint> jobs;  ///< The fastest layout of each size that fits, from the smallest.
  /// The most tokens for each GPU within the target, or without a target the shortest step.
  std::optional<TrainingPoint> best = {};
  std::optional<TrainingMisfit> misfit = {};
  std::size_t layouts = 0;  ///< Those that fit, and were weighed.

  /// The job with the most tokens for each GPU whose step takes no longer.
  [[nodiscard]] const TrainingPoint* best_within(Seconds step) const;
  [[nodiscard]] bool is_on_frontier(const TrainingPoint& job) const { return best_within(job.step.total()) == &job; }
};

/// Tries jobs of `question.gpus` and of the powers of two below. Throws InputError if the pins allow no layout.
TrainingFindings search_training(const Roofline& roofline, Communication& communication,
                                 const TrainingQuestion& question);

}  // namespace tutti::plan
