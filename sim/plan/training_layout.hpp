#pragma once

#include <string>

#include "sim/plan/communication.hpp"
#include "sim/plan/roofline.hpp"

// How a training job is laid over its GPUs, and what each must then hold.
namespace tutti::plan {

/// What data-parallel GPUs split among them instead of copying.
enum class Sharding : std::uint8_t {
  none,
  optimizer,  ///< ZeRO-1.
  full,       ///< FSDP: also weights and gradients.
  hybrid      ///< FSDP within an NVLink domain, and copies across domains.
};
std::string_view sharding_name(Sharding sharding);
/// Throws InputError.
Sharding parse_sharding(std::string_view name);

struct TrainingWork {
  int sequence = 4096;
  int global_batch = 2048;          ///< Sequences in a step.
  Bytes bucket = Bytes{256} << 20;  ///< Of gradients, as they are reduced.

  [[nodiscard]] double tokens() const { return 1.0 * sequence * global_batch; }
};

/// Neighbouring GPUs are tensor parallel, then data parallel, and a pipeline's stages lie furthest apart. The experts
/// are spread over `ep` neighbours of a stage, whatever their `tp` and `dp`.
struct TrainingLayout {
  int tp = 1;
  int dp = 1;
  int pp = 1;
  int ep = 1;
  int interleave = 1;   ///< Separate runs of layers on each stage.
  int micro_batch = 1;  ///< In sequences.
  Sharding sharding = Sharding::none;
  int shard_span = 1;  ///< The neighbouring GPUs that hold one copy of what is sharded.
  int recomputed = 0;  ///< Layers of each stage that keep only their input.

  [[nodiscard]] int gpus() const { return tp * dp * pp; }
  [[nodiscard]] bool shards_weights() const { return sharding == Sharding::full || sharding == Sharding::hybrid; }
  [[nodiscard]] int stage_layers(const llm::Model& model) const { return (model.layers + pp - 1) / pp; }
  [[nodiscard]] int micro_batches(const TrainingWork& work) const {
    return (work.global_batch - 1) / (dp * micro_batch) + 1;
  }
  /// As in "TP4 PP8x2 DP32 EP16 zero1".
  [[nodiscard]] std::string text() const;
};

/// Parameters that the same GPUs have in common.
struct ParameterSet {
  double count = 0;    ///< On one GPU, before sharding.
  RankGroup shards;    ///< Those that split them.
  RankGroup replicas;  ///< Those that hold the same shard.
};

/// The routed experts, and all else, of the fullest stage.
std::array<ParameterSet, 2> parameter_sets(const llm::Model& model, const TrainingLayout& layout);

// Bytes for each parameter: a working copy in bf16, and Adam's master copy and two moments in fp32.
inline constexpr double trained_weight_bytes = 2;
inline constexpr double gradient_bytes = 4;
inline constexpr double optimizer_bytes = 12;

/// In bytes, on the fullest GPU.
struct TrainingMemory {
  double weights = 0;
  double gradients = 0;
  double optimizer = 0;
  double activations = 0;

  [[nodiscard]] double total() const { return weights + gradients + optimizer + activations; }
};

TrainingMemory training_memory(const Roofline& roofline, const TrainingWork& work, const TrainingLayout& layout);

}  // namespace tutti::plan
