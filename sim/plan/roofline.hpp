#pragma once

#include "models/llm/gpu.hpp"
#include "models/llm/model.hpp"
#include "models/routing.hpp"

// What the parts of one layer take on one GPU, going forward. Serving and training both build on it.
namespace tutti::plan {

/// A time, by what it is spent on.
struct WorkTime {
  Seconds compute{};
  Seconds memory{};
  Seconds launches{};
  Seconds communication{};  ///< Only what no other work hides.

  [[nodiscard]] Seconds total() const { return compute + memory + launches + communication; }
  WorkTime& operator+=(const WorkTime& other);
  WorkTime operator+(const WorkTime& other) const { return WorkTime(*this) += other; }
  WorkTime operator*(double times) const;
};

/// How many standard deviations the largest of `count` normal values lies above their mean.
double expected_maximum(int count);

/// The busiest of the GPUs that share a layer's experts.
struct ExpertLoad {
  double experts = 0;  ///< Those that get a token, and whose weights it must read.
  double rows = 0;     ///< Pairs of a token and an expert.
};

/// `tokens` is always what the whole tensor-parallel group works on, and `tp` its size.
class Roofline {
 public:
  Roofline(llm::Model model, const llm::Gpu& gpu, llm::Precisions weights, llm::Precision cache = llm::Precision::bf16);

  [[nodiscard]] const llm::Model& model() const { return model_; }
  [[nodiscard]] const llm::Gpu& gpu() const { return gpu_; }
  [[nodiscard]] llm::Precisions weights() const { return weights_; }
  [[nodiscard]] llm::Precision cache() const { return cache_; }

  /// Both norms and residual sums of a layer.
  [[nodiscard]] WorkTime norms(double tokens) const;
  /// The matrices before and after attention.
  [[nodiscard]] WorkTime projections(double tokens, int tp) const;
  /// Causal attention of tokens from sequences of `length`, on average over full and windowed layers.
  [[nodiscard]] WorkTime prompt_attention(double tokens, double length, int tp) const;
  /// Attention of `queries` new tokens of each sequence to its cache, likewise.
  [[nodiscard]] WorkTime cached_attention(double sequences, double queries, double length, int tp) const;
  [[nodiscard]] WorkTime dense_mlp(double tokens, int tp) const;
  [[nodiscard]] WorkTime shared_experts(double tokens, int tp) const;
  [[nodiscard]] WorkTime router(double tokens) const;
  /// On the busiest GPU, for the tokens of all `ep` * `tp` GPUs. Each expert is split `tp` ways.
  [[nodiscard]] WorkTime routed_experts(double all_tokens, int ep, int tp = 1) const;
  /// The logits, once for the model.
  [[nodiscard]] WorkTime head(double tokens, int tp) const;

  [[nodiscard]] ExpertLoad expert_load(double all_tokens, int ep) const;
  /// For dispatch and combine. Tokens travel in the type that the experts compute in.
  [[nodiscard]] TokenShape token_shape() const;
  /// What is left of `communication` when `work` runs beside it.
  [[nodiscard]] Seconds exposed(Seconds communication, Seconds work) const;

 private:
  [[nodiscard]] WorkTime kernels(double count, double flops, double flops_per_second, double bytes) const;
  [[nodiscard]] WorkTime mlp(double rows, double matrices, double width, llm::Precision precision,
                             double efficiency) const;
  [[nodiscard]] WorkTime indexer(double queries, double scored_tokens, double read_tokens) const;

  llm::Model model_;
  llm::Gpu gpu_;
  llm::Precisions weights_;
  llm::Precision cache_;
};

}  // namespace tutti::plan
