#pragma once

#include "sim/plan/training_layout.hpp"

namespace tutti::plan {

/// One step of training, by what a GPU spends it on. Communication counts only where no work hides it.
struct StepTime {
  WorkTime work;       ///< Its communication is that of tensor parallelism.
  Seconds experts{};   ///< Dispatch and combine.
  Seconds data{};      ///< Gradients and sharded weights.
  Seconds pipeline{};  ///< Activations between stages.
  Seconds bubble{};    ///< Waiting for other stages.

  [[nodiscard]] Seconds communication() const { return work.communication + experts + data + pipeline; }
  [[nodiscard]] Seconds total() const { return work.total() + experts + data + pipeline + bubble; }
};

/// The communication that is simulated. Each level gives a lower bound on the next, for less effort.
enum class Simulated : std::uint8_t {
  nothing,
  within_layers,
  small_groups,  ///< Data-parallel groups are cut down to a size that is quick to simulate.
  gathers,       ///< All-gathers get their whole groups.
  all
};

StepTime step_time(const Roofline& roofline, Communication& communication, const TrainingWork& work,
                   const TrainingLayout& layout, Simulated simulated = Simulated::all);

/// A step on one GPU that did only the model's arithmetic, at the datasheet's rate for bf16. MFU is relative to it.
Seconds ideal_step_time(const Roofline& roofline, const TrainingWork& work);

}  // namespace tutti::plan
