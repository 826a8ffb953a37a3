#include "sim/plan/training_layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/names.hpp"

namespace tutti::plan {
namespace {

constexpr std::array<std::string_view, 4> sharding_names = {"ddp", "zero1", "fsdp", "hsdp"};
constexpr double kept_value_bytes = 2;
constexpr double logit_bytes = 4;

/// For parameters that `ways` neighbouring GPUs divide among them.
ParameterSet set_of(double count, int ways, const TrainingLayout& layout) {
  const int shards = std::max(1, layout.shard_span / ways);
  return {count, {shards, ways}, {layout.tp * layout.dp / (ways * shards), ways * shards}};
}

/// What the backward pass needs of a mean layer, for one micro-batch. Attention keeps no scores, and tensor-parallel
/// GPUs split the sequence between the layers' matrices.
double kept_values(const Roofline& roofline, double tokens, const TrainingLayout& layout) {
  const llm::Model& model = roofline.model();
  const llm::Attention& attention = model.attention;
  const double around_norms = 4.0 * model.hidden / layout.tp;
  const double queries_and_outputs = 1.0 * attention.heads / layout.tp * (attention.key_width + attention.value_width);
  const double keys_and_values = model.cached_values(layout.tp) + (attention.is_latent() ? queries_and_outputs : 0);
  const double copies = model.gated ? 3 : 2;
  double in_mlps = model.dense_layers() * tokens * copies * model.mlp_width / layout.tp;
  if (model.has_experts()) {
    const double rows = roofline.expert_load(tokens / layout.tp * layout.ep, layout.ep).rows;
    in_mlps += model.experts.layers * (tokens * copies * model.experts.shared_width / layout.tp +
                                       rows * (2 * model.hidden + copies * model.experts.width));
  }
  return tokens * (around_norms + queries_and_outputs + keys_and_values) + in_mlps / model.layers;
}

double activation_bytes_of(const Roofline& roofline, const TrainingWork& work, const TrainingLayout& layout) {
  const llm::Model& model = roofline.model();
  const double tokens = 1.0 * layout.micro_batch * work.sequence;
  const double whole_layer = kept_values(roofline, tokens, layout);
  const double of_stage = (layout.stage_layers(model) - layout.recomputed) * whole_layer +
                          layout.recomputed * tokens * model.hidden / layout.tp;
  // The first stage goes on until its first micro-batch has come back, which interleaving delays.
  const double lead = layout.pp + (layout.interleave > 1 ? (layout.pp - 1.0) / layout.interleave : 0);
  const double in_flight = std::min<double>(lead, layout.micro_batches(work));
  return (in_flight * of_stage + (layout.recomputed > 0 ? whole_layer : 0)) * kept_value_bytes +
         tokens * model.vocabulary / layout.tp * logit_bytes;
}

}  // namespace

std::string_view sharding_name(Sharding sharding) {
  return sharding_names.at(static_cast<std::size_t>(sharding));
}

Sharding parse_sharding(std::string_view name) {
  return static_cast<Sharding>(find_name("sharding", name, sharding_names));
}

std::string TrainingLayout::text() const {
  std::string text;
  if (tp > 1) text += fmt::format("TP{} ", tp);
  if (pp > 1) text += interleave > 1 ? fmt::format("PP{}x{} ", pp, interleave) : fmt::format("PP{} ", pp);
  if (ep > 1) text += fmt::format("EP{} ", ep);
  if (dp == 1 && sharding == Sharding::none && !text.empty()) return text.substr(0, text.size() - 1);
  return fmt::format("{}DP{} {}", text, dp, sharding_name(sharding));
}

std::array<ParameterSet, 2> parameter_sets(const llm::Model& model, const TrainingLayout& layout) {
  const llm::Experts& experts = model.experts;
  const double share = 1.0 * layout.stage_layers(model) / model.layers;
  const double in_layers =
      model.layers * model.attention_parameters(layout.tp) +
      model.dense_layers() * model.mlp_parameters(model.mlp_width) / layout.tp +
      experts.layers * (model.router_parameters() + model.mlp_parameters(experts.shared_width) / layout.tp);
  const int embeddings = layout.pp > 1 || model.tied_embeddings ? 1 : 2;
  const double routed =
      experts.layers * std::ceil(1.0 * experts.count / layout.ep) * model.mlp_parameters(experts.width);
  return {set_of(share * routed, layout.ep, layout),
          set_of(share * in_layers + embeddings * model.embedding_parameters() / layout.tp, layout.tp, layout)};
}

TrainingMemory training_memory(const Roofline& roofline, const TrainingWork& work, const TrainingLayout& layout) {
  TrainingMemory memory{.activations = activation_bytes_of(roofline, work, layout)};
  for (const ParameterSet& set : parameter_sets(roofline.model(), layout)) {
    const double shard = set.count / set.shards.ranks;
    const double layer = set.count / layout.stage_layers(roofline.model());
    // FSDP also holds the weights of the layer at work and of the next, and one layer's gradients.
    const auto held = [&](int whole_layers) {
      return layout.shards_weights() ? std::min(set.count, shard + whole_layers * layer) : set.count;
    };
    memory.weights += trained_weight_bytes * held(2);
    memory.gradients += gradient_bytes * held(1);
    memory.optimizer += optimizer_bytes * shard;
  }
  return memory;
}

}  // namespace tutti::plan
