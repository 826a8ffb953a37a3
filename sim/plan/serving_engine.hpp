#pragma once

#include <string>

#include "sim/plan/serving_interconnect.hpp"
#include "sim/plan/serving_request.hpp"

namespace tutti::serving {

/// How one copy of the model is spread. Each of `pp` stages has `dp` attention groups of `tp` GPUs. With one group,
/// a stage's results are summed by all-reduce. With several, tokens are dispatched to their experts and combined.
struct Layout {
  int tp = 1;
  int dp = 1;
  int ep = 1;  ///< All of a stage's GPUs, or 1 where each holds a slice of every expert.
  int pp = 1;

  [[nodiscard]] int stage_gpus() const { return tp * dp; }
  [[nodiscard]] int gpus() const { return stage_gpus() * pp; }
  /// As in "TP4 EP4" or "DP16 EP16".
  [[nodiscard]] std::string name() const;
  bool operator==(const Layout&) const = default;
};

/// One pass through the model, on the busiest attention group.
struct StepLoad {
  double sequences = 0;  ///< That decode.
  double prompt_tokens = 0;
  double all_tokens = 0;  ///< Of all groups, which the experts get.
};

struct StepTime {
  plan::WorkTime work = {};      ///< Through all stages.
  CommunicationTime links = {};  ///< Hidden or not.
  bool micro_batches = false;
};

/// Bytes on the fullest GPU.
struct MemoryUse {
  double weights = 0;
  double cache = 0;
  double activations = 0;

  [[nodiscard]] double total() const { return weights + cache + activations; }
};

/// A layout on a system: what its steps take, and what it holds.
class Engine {
 public:
  Engine(const Request& request, const plan::Roofline& roofline, Interconnect& fabric, Layout layout)
      : request_(request), roofline_(roofline), fabric_(fabric), layout_(layout), chunk_(request.traffic.chunk) {}

  [[nodiscard]] Engine with_chunk(int chunk) const;
  [[nodiscard]] int chunk() const { return chunk_; }

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const llm::Gpu& gpu() const { return roofline_.gpu(); }
  [[nodiscard]] const Traffic& traffic() const { return request_.traffic; }

  /// For a mean of `sequences` in each group, while `reading_groups` of them take `prompt_tokens` each.
  /// It uses two micro-batches where that is faster.
  [[nodiscard]] StepTime step(double sequences, double prompt_tokens = 0, double reading_groups = 0) const;

  /// `sequences` are at their full length, in each attention group and each stage's micro-batch.
  [[nodiscard]] MemoryUse memory(double sequences, double prompt_tokens) const;
  [[nodiscard]] bool fits(double sequences, double prompt_tokens) const;
  /// On each GPU of the group that holds a sequence of `length`.
  [[nodiscard]] double cache_bytes(double length) const;

 private:
  [[nodiscard]] double tokens_of(const StepLoad& load) const;
  /// Of the model's layers, the share on the fullest stage.
  [[nodiscard]] double stage_share() const;
  [[nodiscard]] double weight_bytes() const;
  [[nodiscard]] CommunicationTime among_group(Collective collective, double tokens) const;
  [[nodiscard]] plan::WorkTime attention(const StepLoad& load) const;
  [[nodiscard]] StepTime dense_layer(const StepLoad& load) const;
  [[nodiscard]] StepTime expert_layer(const StepLoad& load) const;
  [[nodiscard]] StepTime best_expert_layer(const StepLoad& load) const;

  const Request& request_;
  const plan::Roofline& roofline_;
  Interconnect& fabric_;
  Layout layout_;
  int chunk_;
};

}  // namespace tutti::serving
