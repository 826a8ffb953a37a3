#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// A decoder-only transformer, as far as its cost depends on it.
namespace tutti::llm {

/// int4 only stores weights, which are widened to bf16 for the arithmetic.
enum class Precision : std::uint8_t { bf16, fp8, fp4, int4 };

std::string_view precision_name(Precision precision);
/// Throws InputError.
Precision parse_precision(std::string_view name);
/// With the scales.
double bytes_per_value(Precision precision);

/// Of each part's weights. Embeddings, routers and the output head are always in bf16.
struct Precisions {
  Precision attention = Precision::bf16;
  Precision mlp = Precision::bf16;  ///< Of the dense layers.
  Precision shared = Precision::bf16;
  Precision experts = Precision::bf16;

  static Precisions all(Precision precision) { return {precision, precision, precision, precision}; }
  bool operator==(const Precisions&) const = default;
};

struct Attention {
  int heads = 0;
  int kv_heads = 0;
  int key_width = 0;  ///< Of one head, with its rotary part.
  int value_width = 0;
  // Latent attention (MLA) caches one compressed vector and one rotary key for all heads.
  int latent_rank = 0;
  int query_rank = 0;
  int rotary_width = 0;
  // Some layers see only the latest `window` tokens.
  int window = 0;
  int windowed_layers = 0;
  // Sparse attention scores every token with a small indexer, and attends to the best `selected`.
  int selected = 0;
  int index_heads = 0;
  int index_width = 0;

  [[nodiscard]] bool is_latent() const { return latent_rank > 0; }
  bool operator==(const Attention&) const = default;
};

struct Experts {
  int layers = 0;  ///< The other layers have a dense MLP.
  int count = 0;
  int top_k = 0;
  int width = 0;
  int shared_width = 0;  ///< Of all shared experts together.
  // A token's experts lie in at most `chosen_groups` of `groups`.
  int groups = 1;
  int chosen_groups = 1;

  bool operator==(const Experts&) const = default;
};

struct Model {
  std::string name;
  int layers = 0;
  int hidden = 0;
  int vocabulary = 0;
  int mlp_width = 0;
  Attention attention = {};
  Experts experts = {};
  int max_length = 0;    ///< 0 where it is not known.
  int draft_layers = 0;  ///< For multi-token prediction. No count below includes them.
  bool gated = true;     ///< An MLP has three matrices, and not two.
  bool tied_embeddings = false;
  Precisions published = {};
  std::vector<std::string> notes = {};  ///< What the reader left out.

  [[nodiscard]] bool has_experts() const { return experts.layers > 0; }
  [[nodiscard]] int dense_layers() const { return layers - experts.layers; }

  // Parameters of one layer. Norms and biases are too few to count.
  /// On each of `tp` GPUs. Latent projections, and KV heads once they run out, are copied and not split.
  [[nodiscard]] double attention_parameters(int tp = 1) const;
  [[nodiscard]] double mlp_parameters(int width) const { return (gated ? 3.0 : 2.0) * hidden * width; }
  [[nodiscard]] double router_parameters() const { return 1.0 * hidden * experts.count; }

  /// Of the input embedding alone. The output head has as many.
  [[nodiscard]] double embedding_parameters() const { return 1.0 * hidden * vocabulary; }
  [[nodiscard]] double routed_parameters() const;
  [[nodiscard]] double parameters() const;
  /// Those that one token uses.
  [[nodiscard]] double active_parameters() const;

  /// What one layer caches for one token, on each of `tp` GPUs.
  [[nodiscard]] double cached_values(int tp = 1) const;
  /// How many of `length` tokens a layer keeps, on average over the layers.
  [[nodiscard]] double cached_tokens(double length) const;
};

}  // namespace tutti::llm
