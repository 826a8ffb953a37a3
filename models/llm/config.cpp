#include "models/llm/config.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "models/error.hpp"
#include "models/llm/config_fields.hpp"
#include "models/llm/quantisation.hpp"
#include "models/routing.hpp"

namespace tutti::llm {
namespace {

constexpr int max_layers = 1024;
constexpr int max_heads = 4096;
constexpr int max_width = 1 << 20;
constexpr std::size_t most_keys_named = 20;

void expect_at_most(std::string_view what, int value, int most) {
  if (value > most) throw InputError("{} is {}, and can be at most {}", what, value, most);
}

void refuse_other_architectures(ConfigFields& fields) {
  for (const std::string& key : fields.unread()) {
    if (mentions(key, {"vision", "audio"})) continue;
    if (mentions(key, {"mamba", "ssm_", "state_size", "hybrid_override", "layers_block_type", "conv_L_cache"})) {
      throw InputError("'{}' describes state-space layers, which Tutti does not model", key);
    }
    if (key.starts_with("linear_") || key == "full_attention_interval") {
      throw InputError("'{}' describes linear attention, which Tutti does not model", key);
    }
    if (mentions(key, {"block_configs", "ffn_config", "compress_ratios", "moe_latent", "num_kv_shared_layers",
                       "zero_expert_num", "hybrid_layer_pattern", "is_encoder_decoder"})) {
      throw InputError("'{}' describes layers that Tutti does not model", key);
    }
  }
  for (const std::string& type : fields.items({"layer_types"})) {
    if (type != "attention" &&
        !mentions(type, {"full_attention", "sliding_attention", "chunked_attention", "sparse_attention"})) {
      throw InputError("layer_types: Tutti does not model '{}' layers", type);
    }
  }
  if (std::ranges::count(fields.items({"attn_type_list"}), "0") > 0) {
    throw InputError("'attn_type_list' describes linear attention, which Tutti does not model");
  }
  if (const std::string architecture = fields.text({"architectures"});
      mentions(architecture, {"maskedlm", "bertmodel"})) {
    throw InputError("architectures: '{}' is an encoder, and generates no tokens", architecture);
  }
}

int count_windowed_layers(ConfigFields& fields, int layers) {
  const std::string family = fields.text({"model_type"});
  const int first_windowed = fields.count_or({"max_window_layers"}, 0);
  const int period =
      fields.count_or({"sliding_window_pattern", "_sliding_window_pattern"}, family == "gemma2"             ? 2
                                                                             : family.starts_with("gemma3") ? 6
                                                                             : family.starts_with("llama4") ? 4
                                                                                                            : 0);
  const std::vector<std::string> with_rope = fields.items({"no_rope_layers"});  // Llama 4 chunks those marked 1.
  if (!fields.flag_or({"use_sliding_window"}, true)) return 0;
  if (const std::vector<std::string> types = fields.items({"layer_types"}); !types.empty()) {
    return static_cast<int>(std::ranges::count_if(types, [](const std::string& type) {
      return mentions(type, {"sliding", "chunked"});
    }));
  }
  if (!with_rope.empty()) return static_cast<int>(std::ranges::count(with_rope, "1"));
  return period > 0 ? layers - layers / period : std::max(0, layers - first_windowed);
}

Attention read_attention(ConfigFields& fields, const Model& model) {
  Attention attention{.heads = fields.count({"num_attention_heads", "n_head", "n_heads"})};
  expect_at_most("the number of heads", attention.heads, max_heads);
  attention.kv_heads = fields.count_or({"num_key_value_heads", "num_kv_heads", "multi_query_group_num"},
                                       fields.flag_or({"multi_query"}, false) ? 1 : attention.heads);
  if (attention.kv_heads == 0 || attention.heads % attention.kv_heads != 0) {
    throw InputError("{} attention heads cannot share {} KV heads", attention.heads, attention.kv_heads);
  }
  attention.key_width = fields.count_or({"head_dim", "kv_channels"}, model.hidden / attention.heads);
  attention.latent_rank = fields.count_or({"kv_lora_rank"}, 0);
  if (attention.is_latent()) {
    attention.query_rank = fields.count_or({"q_lora_rank"}, 0);
    attention.rotary_width = fields.count_or({"qk_rope_head_dim"}, 0);
    attention.key_width = fields.count({"qk_nope_head_dim"}) + attention.rotary_width;
  }
  attention.value_width = fields.count_or({"v_head_dim"}, attention.key_width);
  if (attention.key_width == 0 || attention.value_width == 0) throw InputError("the attention heads have no width");

  const int windowed_layers = std::min(count_windowed_layers(fields, model.layers), model.layers);
  const int window = fields.count_or({"sliding_window", "attention_chunk_size", "sliding_window_size"}, 0);
  if (window > 0 && windowed_layers > 0) {
    attention.window = window;
    attention.windowed_layers = windowed_layers;
  }
  attention.selected = fields.count_or({"index_topk"}, 0);
  if (attention.selected > 0) {
    attention.index_heads = fields.count({"index_n_heads"});
    attention.index_width = fields.count({"index_head_dim"});
  }
  return attention;
}

int count_expert_layers(ConfigFields& fields, int layers) {
  const int leading = fields.count_or({"first_k_dense_replace", "num_dense_layers", "moe_layer_start_index"}, 0);
  const int step =
      std::max(1, fields.count_or({"decoder_sparse_step", "interleave_moe_layer_step", "moe_layer_interval"}, 1));
  const std::vector<std::string> dense = fields.items({"mlp_only_layers"});
  if (const auto listed = fields.items({"moe_layers"}); !listed.empty()) return static_cast<int>(listed.size());
  if (const auto kinds = fields.items({"mlp_layer_types", "moe_layer_freq"});
      fields.is_list({"mlp_layer_types", "moe_layer_freq"})) {
    return static_cast<int>(std::ranges::count(kinds, "sparse") + std::ranges::count(kinds, "1"));
  }
  const int period = std::max(1, fields.count_or({"moe_layer_freq"}, 1));
  int count = 0;
  for (int layer = leading; layer < layers; ++layer) {
    if (layer % period == 0 && (layer + 1) % step == 0 && std::ranges::count(dense, std::to_string(layer)) == 0)
      ++count;
  }
  return count;
}

Experts read_experts(ConfigFields& fields, const Model& model) {
  Experts experts{.count =
                      fields.count_or({"n_routed_experts", "num_local_experts", "num_experts", "moe_num_experts"}, 0)};
  if (experts.count <= 1) return {};
  expect_at_most("the number of experts", experts.count, max_experts);
  experts.layers = count_expert_layers(fields, model.layers);
  expect_at_most("the number of layers with experts", experts.layers, model.layers);
  experts.top_k = fields.count(
      {"num_experts_per_tok", "experts_per_token", "num_experts_per_token", "moe_topk", "moe_top_k", "moe_k"});
  expect_at_most("the number of experts for a token", experts.top_k, std::min(experts.count, max_top_k));
  experts.width = fields.count({"moe_intermediate_size", "expert_intermediate_size", "intermediate_size"});
  expect_at_most("an expert's width", experts.width, max_width);
  const int shared =
      fields.count_or({"n_shared_experts", "num_shared_experts", "num_shared_expert", "moe_num_shared_experts"},
                      fields.text({"model_type"}).starts_with("llama4") ? 1 : 0);
  expect_at_most("the number of shared experts", shared, max_top_k);
  experts.shared_width =
      fields.count_or({"shared_expert_intermediate_size", "shared_intermediate_size"}, shared * experts.width);
  experts.groups = std::max(1, fields.count_or({"n_group"}, 1));
  experts.chosen_groups = fields.count_or({"topk_group"}, experts.groups);
  if (experts.groups == 1) experts.chosen_groups = 1;
  TokenShape{.hidden = model.hidden,
             .top_k = experts.top_k,
             .experts = experts.count,
             .groups = experts.groups,
             .chosen_groups = experts.chosen_groups}
      .check();
  return experts.layers > 0 ? experts : Experts{};
}

bool has_gated_mlp(ConfigFields& fields) {
  const std::string activation = fields.text({"hidden_act", "hidden_activation", "activation_function", "activation"});
  const std::string family = fields.text({"model_type"});
  if (mentions(activation, {"silu", "swish", "glu"}) || mentions(family, {"gemma", "grok"})) return true;
  if (!activation.empty() && !mentions(activation, {"elu"})) {
    throw InputError("Tutti does not know whether an MLP with the activation '{}' has a gate", activation);
  }
  return activation.empty() && family != "bloom" && family != "falcon";
}

bool has_no_bearing(std::string_view key) {
  const bool is_of_text_generation = mentions(key, {"token_id", "token_index", "penalty", "num_return", "beam",
                                                    "temperature", "top_p", "typical_p", "placeholder", "label"}) ||
                                     key == "top_k" || key == "max_length" || key == "ignore_index";
  return is_of_text_generation || key.starts_with('_') ||
         mentions(key, {"rope",        "rotary",  "norm",         "bias",        "drop",           "init",
                        "_loss",       "scal",    "multiplier",   "softcap",     "router_",        "scoring_func",
                        "topk_method", "seq_aux", "swiglu_limit", "qk_head_dim", "auto_map",       "dtype",
                        "bfloat16",    "cache",   "return_dict",  "_version",    "pretraining_tp", "ep_size"});
}

void note_unread_keys(const ConfigFields& fields, Model& model) {
  std::vector<std::string> unknown;
  for (const std::string& key : fields.unread()) {
    if (key == "vision_config" || key == "audio_config") {
      model.notes.push_back(fmt::format("'{}' is left out: the plan is for text alone", key));
    } else if (has_no_bearing(key) || mentions(key, {"vision", "image", "video", "audio"})) {
      continue;
    } else if (!model.has_experts() && mentions(key, {"expert"}) && !mentions(key, {"per_tok"})) {
      throw InputError("'{}' suggests experts, but Tutti cannot tell how many; add 'num_experts'", key);
    } else {
      unknown.push_back(key);
    }
  }
  if (unknown.empty()) return;
  if (unknown.size() > most_keys_named) {
    unknown[most_keys_named] = fmt::format("and {} more", unknown.size() - most_keys_named);
    unknown.resize(most_keys_named + 1);
  }
  model.notes.push_back(fmt::format("keys that are not understood, and ignored: {}", fmt::join(unknown, ", ")));
}

}  // namespace

Model parse_config(const std::string& text) {
  ConfigFields fields(text);
  refuse_other_architectures(fields);
  Model model{.name = fields.text({"model_type"}),
              .layers = fields.count({"num_hidden_layers", "n_layer", "num_layers", "n_layers"}),
              .hidden = fields.count({"hidden_size", "n_embd", "d_model"}),
              .vocabulary = fields.count({"vocab_size", "padded_vocab_size"})};
  expect_at_most("the number of layers", model.layers, max_layers);
  expect_at_most("the hidden size", model.hidden, max_hidden);
  model.attention = read_attention(fields, model);
  model.experts = read_experts(fields, model);
  model.gated = has_gated_mlp(fields);
  const Spellings widths = {"intermediate_size", "ffn_hidden_size", "ffn_dim", "n_inner"};
  if (const bool has_width = fields.has(widths); model.dense_layers() > 0) {
    model.mlp_width =
        fields.count_or({"intermediate_size_mlp"}, has_width || model.gated ? fields.count(widths) : 4 * model.hidden);
  } else {
    static_cast<void>(fields.has({"intermediate_size_mlp"}));  // Understood, and of no use.
  }
  model.max_length = fields.count_or({"max_position_embeddings", "n_positions", "seq_length"}, 0);
  model.draft_layers = fields.count_or({"num_nextn_predict_layers", "num_mtp_modules", "mtp_num_hidden_layers"}, 0);
  expect_at_most("the number of layers for multi-token prediction", model.draft_layers, max_layers);
  // A config leaves out what equals its class's default, and these classes tie by default.
  model.tied_embeddings = fields.flag_or(
      {"tie_word_embeddings"},
      mentions(model.name, {"gemma", "gpt2", "bloom", "cohere", "falcon", "starcoder2"}) || model.name == "opt");
  read_quantisation(fields, model);
  note_unread_keys(fields, model);
  return model;
}

}  // namespace tutti::llm
