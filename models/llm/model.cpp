#include "models/llm/model.hpp"

#include <algorithm>
#include <array>

#include "models/names.hpp"

namespace tutti::llm {
namespace {

constexpr std::array<std::string_view, 4> precision_names = {"bf16", "fp8", "fp4", "int4"};

int kv_heads_on_each(const Attention& attention, int tp) {
  return (attention.kv_heads + tp - 1) / tp;
}

}  // namespace

std::string_view precision_name(Precision precision) {
  return precision_names.at(static_cast<std::size_t>(precision));
}

Precision parse_precision(std::string_view name) {
  if (same_name(name, "nvfp4") || same_name(name, "mxfp4")) return Precision::fp4;
  if (same_name(name, "fp16") || same_name(name, "half")) return Precision::bf16;
  return static_cast<Precision>(find_name("precision", name, precision_names));
}

double bytes_per_value(Precision precision) {
  if (precision == Precision::bf16) return 2;
  return precision == Precision::fp8 ? 1 : 0.5 + 1.0 / 16;  // A byte of scale for every 16 values.
}

double Model::attention_parameters(int tp) const {
  const Attention& a = attention;
  const double heads = 1.0 * a.heads / tp;
  const double query_input = a.query_rank > 0 ? a.query_rank : hidden;
  const double query = 1.0 * hidden * a.query_rank + query_input * heads * a.key_width;
  const double output = heads * a.value_width * hidden;
  const double indexer = query_input * a.index_heads * a.index_width + 1.0 * hidden * (a.index_width + a.index_heads);
  const double keys_and_values = a.is_latent()
                                     ? 1.0 * hidden * (a.latent_rank + a.rotary_width) +
                                           heads * a.latent_rank * (a.key_width - a.rotary_width + a.value_width)
                                     : 1.0 * hidden * kv_heads_on_each(a, tp) * (a.key_width + a.value_width);
  return query + keys_and_values + output + indexer;
}

double Model::routed_parameters() const {
  return mlp_parameters(experts.width) * experts.count * experts.layers;
}

double Model::parameters() const {
  return (tied_embeddings ? 1 : 2) * embedding_parameters() + layers * attention_parameters() +
         dense_layers() * mlp_parameters(mlp_width) +
         experts.layers * (router_parameters() + mlp_parameters(experts.shared_width)) + routed_parameters();
}

double Model::active_parameters() const {
  return parameters() - mlp_parameters(experts.width) * (experts.count - experts.top_k) * experts.layers;
}

double Model::cached_values(int tp) const {
  const Attention& a = attention;
  return a.index_width + (a.is_latent() ? a.latent_rank + a.rotary_width
                                        : 1.0 * kv_heads_on_each(a, tp) * (a.key_width + a.value_width));
}

double Model::cached_tokens(double length) const {
  const double windowed = 1.0 * attention.windowed_layers / layers;
  return (1 - windowed) * length + windowed * std::min<double>(length, attention.window);
}

}  // namespace tutti::llm
