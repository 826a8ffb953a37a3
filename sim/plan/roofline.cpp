#include "sim/plan/roofline.hpp"

#include <algorithm>
#include <cmath>

namespace tutti::plan {
namespace {

using llm::Precision;

constexpr double activation_bytes = 2;
/// Tensor cores multiply tiles, so fewer rows than this take as long.
constexpr double least_rows = 16;

/// The mean over a sequence's positions of how many tokens each sees, if it sees at most `reach`.
double mean_seen(double length, double reach) {
  return reach <= 0 || reach >= length ? length / 2 : reach * (1 - reach / (2 * length));
}

}  // namespace

double expected_maximum(int count) {
  const double quantile = (count - 0.375) / (count + 0.25);                     // Blom's.
  return (std::pow(quantile, 0.135) - std::pow(1 - quantile, 0.135)) / 0.1975;  // Near the normal's inverse.
}

WorkTime& WorkTime::operator+=(const WorkTime& other) {
  compute += other.compute;
  memory += other.memory;
  launches += other.launches;
  communication += other.communication;
  return *this;
}

WorkTime WorkTime::operator*(double times) const {
  return {compute * times, memory * times, launches * times, communication * times};
}

Roofline::Roofline(llm::Model model, const llm::Gpu& gpu, llm::Precisions weights, Precision cache)
    : model_(std::move(model)), gpu_(gpu), weights_(weights), cache_(cache) {}

// The roof's corner is rounded: a kernel that needs both arithmetic and memory in full hides neither completely.
WorkTime Roofline::kernels(double count, double flops, double flops_per_second, double bytes) const {
  const double compute = flops / flops_per_second;
  const double memory = (gpu_.memory_bandwidth * gpu_.engine.memory_efficiency).time_for(bytes).count();
  const double both = std::sqrt(compute * compute + memory * memory);
  if (both == 0) return {};
  return {Seconds(compute * compute / both), Seconds(memory * memory / both), count * gpu_.engine.kernel_latency};
}

WorkTime Roofline::norms(double tokens) const {
  return kernels(2, 0, 1, 2 * 4 * tokens * model_.hidden * activation_bytes);  // Each reads two rows and writes two.
}

WorkTime Roofline::projections(double tokens, int tp) const {
  const llm::Attention& attention = model_.attention;
  const double parameters = model_.attention_parameters(tp);
  const double rate = gpu_.flops_for(weights_.attention) * gpu_.engine.matmul_efficiency;
  const double head_values = 1.0 * attention.heads / tp * (attention.key_width + attention.value_width);
  const double products = attention.is_latent() ? 5 : 2;
  // Rotating the heads and filling the cache is a pass of its own.
  return kernels(products, 2 * parameters * std::max(tokens, least_rows), rate,
                 parameters * bytes_per_value(weights_.attention)) +
         kernels(attention.is_latent() ? 3 : 2, 0, 1,
                 2 * tokens * (head_values + model_.cached_values(tp)) * activation_bytes);
}

WorkTime Roofline::indexer(double queries, double scored_tokens, double read_tokens) const {
  const llm::Attention& attention = model_.attention;
  return kernels(4, 2 * queries * scored_tokens * attention.index_heads * attention.index_width,
                 gpu_.flops_for(Precision::fp8) * gpu_.engine.attention_efficiency,
                 read_tokens * attention.index_width);
}

WorkTime Roofline::prompt_attention(double tokens, double length, int tp) const {
  const llm::Attention& attention = model_.attention;
  const double windowed = 1.0 * attention.windowed_layers / model_.layers;
  const double seen =
      (1 - windowed) * mean_seen(length, attention.selected) + windowed * mean_seen(length, attention.window);
  const double head_values = 1.0 * attention.heads / tp * (attention.key_width + attention.value_width);
  const double rate = gpu_.flops_for(Precision::bf16) * gpu_.engine.attention_efficiency;
  return kernels(1, 2 * tokens * seen * head_values, rate, 2 * tokens * head_values * activation_bytes) +
         indexer(tokens, length / 2, tokens);
}

WorkTime Roofline::cached_attention(double sequences, double queries, double length, int tp) const {
  const llm::Attention& attention = model_.attention;
  const double seen =
      model_.cached_tokens(attention.selected > 0 ? std::min<double>(length, attention.selected) : length);
  // Latent attention works on the compressed cache itself, which is both key and value.
  const double width = attention.is_latent() ? 2 * attention.latent_rank + attention.rotary_width
                                             : attention.key_width + attention.value_width;
  const double flops = 2 * sequences * queries * seen * width * attention.heads / tp;
  const double bytes = sequences * seen * (model_.cached_values(tp) - attention.index_width) * bytes_per_value(cache_);
  const double rate = gpu_.flops_for(Precision::bf16) * gpu_.engine.attention_efficiency;
  return kernels(2, flops, rate, bytes) + indexer(sequences * queries, length, sequences * length);
}

WorkTime Roofline::mlp(double rows, double matrices, double width, Precision precision, double efficiency) const {
  const double parameters = model_.mlp_parameters(1) * width;
  const double flops = 2 * parameters * std::max(rows, least_rows * matrices);
  const bool narrows_its_input = gpu_.arithmetic_for(precision) != Precision::bf16;
  return kernels(2, flops, gpu_.flops_for(precision) * efficiency, matrices * parameters * bytes_per_value(precision)) +
         kernels(narrows_its_input ? 2 : 1, 0, 1, rows * width * (model_.gated ? 3 : 2) * activation_bytes);
}

WorkTime Roofline::dense_mlp(double tokens, int tp) const {
  return mlp(tokens, 1, 1.0 * model_.mlp_width / tp, weights_.mlp, gpu_.engine.matmul_efficiency);
}

WorkTime Roofline::shared_experts(double tokens, int tp) const {
  return mlp(tokens, 1, 1.0 * model_.experts.shared_width / tp, weights_.shared, gpu_.engine.matmul_efficiency);
}

WorkTime Roofline::router(double tokens) const {
  const double parameters = model_.router_parameters();
  return kernels(2, 2 * parameters * tokens, gpu_.flops_for(Precision::bf16) * gpu_.engine.matmul_efficiency,
                 (parameters + tokens * model_.hidden) * activation_bytes);
}

ExpertLoad Roofline::expert_load(double all_tokens, int ep) const {
  const llm::Experts& experts = model_.experts;
  const double local = std::ceil(1.0 * experts.count / ep);
  const double share = 1.0 * experts.top_k / experts.count;
  const auto variance_of = [&](double spread) { return std::max(spread * spread * (1 - share), 1e-6); };
  const double variance = variance_of(gpu_.engine.expert_spread);
  // A token's experts differ, so the first touches exactly top_k. Later ones favour the popular, which follow a gamma
  // distribution.
  const double later_hits = -std::max(all_tokens - 1, 0.0) * std::log1p(-std::min(share, 1 - 1e-9));
  const double touched =
      1 - (1 - share * std::min(all_tokens, 1.0)) * std::pow(1 + later_hits * variance, -1 / variance);
  const double lead = expected_maximum(ep);
  const double rows = all_tokens * share * local;
  const double most_rows = all_tokens * std::min<double>(experts.top_k, local);
  return {
      std::min({local, most_rows, local * touched + lead * std::sqrt(local * touched * (1 - touched))}),
      std::min(most_rows, rows + lead * std::sqrt(rows + rows * rows * variance_of(gpu_.engine.load_spread) / local))};
}

WorkTime Roofline::routed_experts(double all_tokens, int ep, int tp) const {
  const ExpertLoad load = expert_load(all_tokens, ep);
  // Rows are sorted by expert before the products, and weighted and summed after them.
  const double row_bytes = model_.hidden * (bytes_per_value(gpu_.arithmetic_for(weights_.experts)) + activation_bytes);
  return mlp(load.rows, load.experts, 1.0 * model_.experts.width / tp, weights_.experts,
             gpu_.engine.expert_efficiency) +
         kernels(2, 0, 1, 2 * load.rows * row_bytes);
}

WorkTime Roofline::head(double tokens, int tp) const {
  const double parameters = model_.embedding_parameters() / tp;
  return kernels(2, 2 * parameters * std::max(tokens, least_rows),
                 gpu_.flops_for(Precision::bf16) * gpu_.engine.matmul_efficiency,
                 (parameters + tokens * model_.vocabulary / tp) * activation_bytes);
}

TokenShape Roofline::token_shape() const {
  const llm::Experts& experts = model_.experts;
  const Precision arithmetic = gpu_.arithmetic_for(weights_.experts);
  return {.hidden = model_.hidden,
          .top_k = experts.top_k,
          .experts = experts.count,
          .type = arithmetic == Precision::bf16  ? TokenType::bf16
                  : arithmetic == Precision::fp8 ? TokenType::fp8
                                                 : TokenType::fp4,
          .groups = experts.groups,
          .chosen_groups = experts.chosen_groups};
}

Seconds Roofline::exposed(Seconds communication, Seconds work) const {
  return communication - gpu_.engine.overlap_efficiency * std::min(communication, work);
}

}  // namespace tutti::plan
