#include "sim/plan/training_step.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace tutti::plan {
namespace {

constexpr double sent_value_bytes = 2;
constexpr int small_group = 32;
/// The backward pass finds the gradients of both inputs of each product.
constexpr double backward_cost = 2;

/// The forward pass of one micro-batch through a mean layer.
struct LayerWork {
  WorkTime attention;
  WorkTime split_matrices;  // Those that tensor parallelism splits.
  WorkTime rest;
  Seconds shared_experts{};

  [[nodiscard]] WorkTime all() const { return attention + split_matrices + rest; }
};

LayerWork layer_work(const Roofline& roofline, double tokens, int sequence, const TrainingLayout& layout) {
  const llm::Model& model = roofline.model();
  const double own_tokens = tokens / layout.tp;
  const double sparse = 1.0 * model.experts.layers / model.layers;
  LayerWork layer{roofline.prompt_attention(tokens, sequence, layout.tp),
                  roofline.projections(tokens, layout.tp) + roofline.dense_mlp(tokens, layout.tp) * (1 - sparse),
                  roofline.norms(own_tokens)};
  if (!model.has_experts()) return layer;
  const WorkTime shared = roofline.shared_experts(tokens, layout.tp) * sparse;
  layer.split_matrices += shared;
  layer.shared_experts = shared.total();
  layer.rest += (roofline.router(own_tokens) + roofline.routed_experts(own_tokens * layout.ep, layout.ep)) * sparse;
  return layer;
}

/// One micro-batch through a GPU's layers, forward or backward.
struct Pass {
  WorkTime work;  // With the exposed part of tensor parallelism.
  Seconds exposed_experts{};
  CommunicationTime within_layers = {};

  [[nodiscard]] Seconds time() const { return work.total() + exposed_experts; }
};

class StepModel {
 public:
  StepModel(const Roofline& roofline, Communication& communication, const TrainingWork& work,
            const TrainingLayout& layout)
      : roofline_(roofline),
        model_(roofline.model()),
        communication_(communication),
        work_(work),
        layout_(layout),
        tokens_(1.0 * layout.micro_batch * work.sequence),
        micro_batches_(layout.micro_batches(work)),
        layer_(layer_work(roofline, tokens_, work.sequence, layout)),
        head_(roofline.head(tokens_, layout.tp)),
        sets_(parameter_sets(model_, layout)) {}

  StepTime time(Simulated simulated) {
    if (simulated != Simulated::nothing) simulate_layer();
    const double again = 1.0 * layout_.recomputed / layout_.stage_layers(model_);
    const Pass forward = pass(1, 1, 1);
    Pass backward = pass(backward_cost + again, 1 + again, backward_cost);
    WorkTime update;
    for (const ParameterSet& set : sets_) {  // Each reads and writes what it changes.
      backward.work.memory += streamed(2 * gradient_bytes * set.count);
      update.memory +=
          streamed((gradient_bytes + 2 * optimizer_bytes + trained_weight_bytes) * set.count / set.shards.ranks);
    }
    StepTime step{(forward.work + backward.work) * micro_batches_ + update,
                  (forward.exposed_experts + backward.exposed_experts) * micro_batches_};
    const double rounds = micro_batches_ + (layout_.pp - 1.0) / layout_.interleave;
    step.bubble = (forward.time() + backward.time()) * (rounds * imbalance() - micro_batches_);
    if (simulated > Simulated::within_layers) add_background(forward, backward, simulated, step);
    return step;
  }

 private:
  [[nodiscard]] Seconds streamed(double bytes) const {
    return (roofline_.gpu().memory_bandwidth * roofline_.gpu().engine.memory_efficiency).time_for(bytes);
  }

  void simulate_layer() {
    const llm::Experts& experts = model_.experts;
    const RankGroup group{layout_.tp};
    const double bytes = tokens_ * model_.hidden * sent_value_bytes;
    const int split_mlps = model_.dense_layers() + (experts.shared_width > 0 ? experts.layers : 0);
    tensor_ = (communication_.collective(Collective::all_gather, group, bytes) +
               communication_.collective(Collective::reduce_scatter, group, bytes)) *
              (1 + 1.0 * split_mlps / model_.layers);
    if (layout_.ep == 1) return;
    for (const TokenPhase phase : {TokenPhase::dispatch, TokenPhase::combine}) {
      exchange_ += communication_.tokens(phase, roofline_.token_shape(), {layout_.ep}, tokens_ / layout_.tp) *
                   (1.0 * experts.layers / model_.layers);
    }
  }

  /// On the mean stage, in multiples of a layer's forward work, of its communication, and of the head's work.
  [[nodiscard]] Pass pass(double work, double transfers, double head) const {
    const double layers = 1.0 * model_.layers / layout_.pp;
    Pass pass{layer_.all() * (layers * work) + head_ * (head / layout_.pp)};
    pass.within_layers = (tensor_ + exchange_) * (layers * transfers);
    const Seconds matrices = layer_.split_matrices.total() * work;
    const Seconds tensor = tensor_.time * transfers;
    pass.work.communication = layers * roofline_.exposed(tensor, matrices);
    // Tokens travel beside the shared experts, or beside the attention and matrices of another micro-batch.
    const Seconds beside = micro_batches_ > 1 ? layer_.attention.total() * work + std::max(matrices - tensor, Seconds{})
                                              : layer_.shared_experts * work;
    pass.exposed_experts = layers * roofline_.exposed(exchange_.time * transfers, beside);
    return pass;
  }

  /// The slowest stage over the mean one. Layers are whole, and the last stage also has the head.
  [[nodiscard]] double imbalance() const {
    const double head = head_.total() / layer_.all().total();
    const double mean = (model_.layers + head) / layout_.pp;
    const double each = std::floor(mean);
    return std::max(1.0, std::min(each + 1, model_.layers - each * (layout_.pp - 1) + head) / mean);
  }

  /// What `background` adds to a pass. It has the links to itself while the layers only work, and else contends with
  /// their communication.
  [[nodiscard]] Seconds added_by(const CommunicationTime& background, const Pass& pass, double passes = 1) const {
    const CommunicationTime own = pass.within_layers * passes;
    const Seconds beside_own = own.time + background.time - together({own, background}).time;
    return roofline_.exposed(background.time,
                             std::max(beside_own, Seconds{}) + std::max(pass.time() * passes - own.time, Seconds{}));
  }

  /// A collective over all parameters, in pieces.
  struct Pieces {
    CommunicationTime all;
    Seconds one{};  // The first or the last, which nothing can hide.
  };

  /// FSDP moves a layer at a time, and all else goes in buckets.
  Pieces in_pieces(Collective collective, RankGroup ParameterSet::*group, bool whole_group) {
    Pieces pieces;
    for (const ParameterSet& set : sets_) {
      if (set.count == 0) continue;
      const double bytes = sent_value_bytes * set.count / (group == &ParameterSet::replicas ? set.shards.ranks : 1);
      const double count = layout_.shards_weights() ? layout_.stage_layers(model_)
                                                    : std::max(1.0, bytes / static_cast<double>(work_.bucket));
      RankGroup ranks = set.*group;
      if (!whole_group) ranks.ranks = std::min(ranks.ranks, small_group);
      const CommunicationTime piece = communication_.collective(collective, ranks, bytes / count);
      pieces.all += piece * (count - 1);
      pieces.one += piece.time;
    }
    return pieces;
  }

  void add_background(const Pass& forward, const Pass& backward, Simulated simulated, StepTime& step) {
    CommunicationTime sends;
    if (layout_.pp > 1) {
      const CommunicationTime send = communication_.collective(Collective::sendrecv, {2, layout_.tp * layout_.dp},
                                                               tokens_ / layout_.tp * model_.hidden * sent_value_bytes);
      sends = send * layout_.interleave;
      step.pipeline = 2 * (layout_.pp - 1) * send.time;  // While it fills and drains, nothing runs beside them.
    }
    const Pieces gather = in_pieces(Collective::all_gather, &ParameterSet::shards, simulated >= Simulated::gathers);
    const Pieces scatter = in_pieces(Collective::reduce_scatter, &ParameterSet::shards, simulated == Simulated::all);
    const Pieces reduce = in_pieces(Collective::all_reduce, &ParameterSet::replicas, simulated == Simulated::all);
    const Seconds of_sends = micro_batches_ * (added_by(sends, forward) + added_by(sends, backward));
    step.pipeline += of_sends;

    // Gradients are final only in the last backward pass, which interleaving spreads among the others.
    const double window =
        std::min<double>(micro_batches_, (1.0 + layout_.pp * (layout_.interleave - 1)) / layout_.interleave);
    const auto over_step = [&](const Pass& pass, const CommunicationTime& always, const CommunicationTime& once) {
      return (micro_batches_ - window) * added_by(sends + always, pass) +
             added_by((sends + always) * window + once, pass, window);
    };
    if (layout_.shards_weights()) {
      step.data = over_step(forward, gather.all, {}) + over_step(backward, gather.all + scatter.all, reduce.all) +
                  micro_batches_ * (gather.one + scatter.one) + reduce.one;
    } else {
      step.data = over_step(forward, {}, gather.all) + over_step(backward, {}, scatter.all + reduce.all) + gather.one +
                  scatter.one + reduce.one;
    }
    step.data = std::max(step.data - of_sends, Seconds{});
  }

  const Roofline& roofline_;
  const llm::Model& model_;
  Communication& communication_;
  TrainingWork work_;
  TrainingLayout layout_;
  double tokens_;  // Of a micro-batch.
  int micro_batches_;
  LayerWork layer_;
  WorkTime head_;
  std::array<ParameterSet, 2> sets_;
  // Of a mean layer, going one way.
  CommunicationTime tensor_;
  CommunicationTime exchange_;
};

}  // namespace

StepTime step_time(const Roofline& roofline, Communication& communication, const TrainingWork& work,
                   const TrainingLayout& layout, Simulated simulated) {
  return StepModel(roofline, communication, work, layout).time(simulated);
}

Seconds ideal_step_time(const Roofline& roofline, const TrainingWork& work) {
  llm::Gpu flawless = roofline.gpu();
  flawless.engine = {};
  flawless.memory_bandwidth = {std::numeric_limits<double>::infinity()};
  const Roofline ideal(roofline.model(), flawless, llm::Precisions::all(llm::Precision::bf16));
  const WorkTime layer = layer_work(ideal, work.tokens(), work.sequence, {}).all();
  return (layer * roofline.model().layers + ideal.head(work.tokens(), 1)).compute * (1 + backward_cost);
}

}  // namespace tutti::plan
