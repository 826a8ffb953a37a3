#include "models/llm/config.hpp"

#include <gmock/gmock.h>

#include <filesystem>

#include "models/error.hpp"
#include "models/llm/catalog.hpp"
#include "models/tests/refusal_of.hpp"
#include "models/tests/scratch_folder.hpp"

namespace tutti::llm {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

void expect_billions(const Model& model, double all, double active) {
  EXPECT_NEAR(model.parameters() / 1e9, all, 0.01 * all) << model.name;
  EXPECT_NEAR(model.active_parameters() / 1e9, active, 0.03 * active) << model.name;
}

/// A small dense model, with more keys. A later key replaces an earlier one.
std::string config_with(const std::string& keys) {
  return R"({"num_hidden_layers": 8, "hidden_size": 512, "num_attention_heads": 8, "vocab_size": 1000,
             "intermediate_size": 2048, "hidden_act": "silu", )" +
         keys + "}";
}

std::string refusal(const std::string& text) {
  return refusal_of([&] { parse_config(text); });
}

TEST(Models, BuiltInOnesHaveThePublishedSizes) {
  expect_billions(load_model("Kimi-K2.5"), 1026, 32.6);
  expect_billions(load_model("deepseek-r1"), 671, 37);
  expect_billions(load_model("qwen3-235b-a22b"), 235, 22);
  expect_billions(load_model("mixtral-8x7b"), 46.7, 12.9);
  expect_billions(load_model("llama-3.1-8b"), 8.03, 8.03);
  expect_billions(load_model("llama-3.1-70b"), 70.6, 70.6);
  expect_billions(load_model("llama-3.1-405b"), 405, 405);
  expect_billions(load_model("gpt-oss-120b"), 116.8, 5.13 + 0.58);  // Its makers do not count the embedding as active.
}

TEST(Models, PublishedConfigsAgreeWithTheBuiltInOnes) {
  const std::string folder = TUTTI_SOURCE_DIR "/../shared/samples/model_configs/";
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << "no " << folder;
  for (const auto& [file, name] : {std::pair{"Kimi-K2.5", "kimi-k2.5"},
                                   {"DeepSeek-R1", "deepseek-r1"},
                                   {"Meta-Llama-3.1-70B", "llama-3.1-70b"},
                                   {"Mixtral-8x7B-v0.1", "mixtral-8x7b"}}) {
    const Model read = load_model(folder + file + ".json");
    const Model known = load_model(name);
    EXPECT_EQ(read.attention, known.attention) << name;
    EXPECT_EQ(read.experts, known.experts) << name;
    EXPECT_EQ(read.published, known.published) << name;
    EXPECT_EQ(read.parameters(), known.parameters()) << name;
    EXPECT_EQ(read.notes.size(), known.name == "kimi-k2.5" ? 1U : 0U) << testing::PrintToString(read.notes);
  }
}

TEST(Config, ReadsEachFamilysSpellingOfExperts) {
  expect_billions(parse_config(R"({"model_type": "llama4", "text_config": {"model_type": "llama4_text",
      "num_hidden_layers": 48, "hidden_size": 5120, "num_attention_heads": 40, "num_key_value_heads": 8,
      "head_dim": 128, "vocab_size": 202048, "intermediate_size": 8192, "intermediate_size_mlp": 16384,
      "num_local_experts": 128, "num_experts_per_tok": 1, "interleave_moe_layer_step": 2}})"),
                  400, 17);
  expect_billions(parse_config(R"({"model_type": "glm4_moe", "num_hidden_layers": 92, "hidden_size": 5120,
      "num_attention_heads": 96, "num_key_value_heads": 8, "head_dim": 128, "vocab_size": 151552,
      "intermediate_size": 12288, "moe_intermediate_size": 1536, "n_routed_experts": 160, "n_shared_experts": 1,
      "num_experts_per_tok": 8, "first_k_dense_replace": 3})"),
                  355, 32 + 1.55);  // Published without embedding and head.
  expect_billions(parse_config(R"({"model_type": "qwen2_moe", "num_hidden_layers": 28, "hidden_size": 3584,
      "num_attention_heads": 28, "num_key_value_heads": 4, "vocab_size": 151936, "intermediate_size": 18944,
      "moe_intermediate_size": 2560, "shared_expert_intermediate_size": 20480, "num_experts": 64,
      "num_experts_per_tok": 8, "decoder_sparse_step": 1})"),
                  57.4, 14.2);
  expect_billions(parse_config(R"({"model_type": "minimax_m2", "num_hidden_layers": 62, "hidden_size": 3072,
      "num_attention_heads": 48, "num_key_value_heads": 8, "head_dim": 128, "vocab_size": 200064,
      "intermediate_size": 1536, "shared_intermediate_size": 0, "num_local_experts": 256, "num_experts_per_tok": 8,
      "attn_type_list": [1, 1]})"),
                  229, 10 + 1.23);  // Likewise.
  expect_billions(parse_config(R"({"model_type": "gpt2", "n_layer": 48, "n_embd": 1600, "n_head": 25,
      "vocab_size": 50257, "activation_function": "gelu_new"})"),
                  1.558, 1.558);
  EXPECT_EQ(parse_config(config_with(R"("num_experts": 4, "moe_topk": 2, "mlp_only_layers": [0, 7])")).experts.layers,
            6);
}

TEST(Config, CountsTheLayersWithAWindow) {
  const auto windowed = [](const std::string& keys) {
    return parse_config(config_with(keys)).attention.windowed_layers;
  };
  EXPECT_EQ(windowed(R"("sliding_window": 128)"), 8);
  EXPECT_EQ(windowed(R"("sliding_window": null)"), 0);
  EXPECT_EQ(windowed(R"("sliding_window": 128, "use_sliding_window": false)"), 0);
  EXPECT_EQ(windowed(R"("sliding_window": 128, "sliding_window_pattern": 4)"), 6);
  EXPECT_EQ(windowed(R"("attention_chunk_size": 128, "model_type": "llama4_text")"), 6);
  EXPECT_EQ(windowed(R"("sliding_window": 128, "layer_types": ["sliding_attention", "full_attention"])"), 1);
  EXPECT_DOUBLE_EQ(load_model("gpt-oss-120b").cached_tokens(1024), (1024 + 128) / 2.0);
}

TEST(Config, QuantisationSparesWhatItsListNames) {
  const auto published = [](const std::string& section) {
    return parse_config(config_with(R"("num_experts": 4, "moe_topk": 2, "quantization_config": )" + section)).published;
  };
  EXPECT_EQ(published(R"({"quant_method": "fp8", "modules_to_not_convert": ["model.layers.0.self_attn", "lm_head"]})"),
            Precisions::all(Precision::fp8));
  const Precisions spared =
      published(R"({"quant_method": "mxfp4", "modules_to_not_convert": ["model.layers.*.self_attn"]})");
  EXPECT_EQ(spared.attention, Precision::bf16);
  EXPECT_EQ(spared.experts, Precision::fp4);
  EXPECT_EQ(published(R"({"quant_method": "awq", "bits": 4})").experts, Precision::int4);
  EXPECT_EQ(published(R"({"quant_method": "modelopt", "quant_algo": "NVFP4"})").experts, Precision::fp4);
}

TEST(Config, NamesWhatItLeavesOut) {
  EXPECT_THAT(parse_config(config_with(R"("vision_config": {"depth": 2}, "new_trick": 3, "rope_theta": 1e6)")).notes,
              ElementsAre(HasSubstr("'vision_config' is left out"), testing::EndsWith("ignored: new_trick")));
}

TEST(Config, RefusesWhatWouldMakeAPlanWrong) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"("mamba_d_state": 16)", "'mamba_d_state' describes state-space layers"},
      {R"("layer_types": ["linear_attention"])", "does not model 'linear_attention' layers"},
      {R"("attn_type_list": [0, 1])", "linear attention"},
      {R"("is_encoder_decoder": true)", "'is_encoder_decoder'"},
      {R"("expert_count": 8)", "'expert_count' suggests experts"},
      {R"("num_experts": 4, "num_experts_per_tok": 8)", "is 8, and can be at most 4"},
      {R"("num_key_value_heads": 3)", "cannot share 3 KV heads"},
      {R"("hidden_act": "novel")", "activation 'novel'"},
      {R"("hidden_size": -1)", "hidden_size: '-1' is negative"},
      {R"("hidden_size": null)", "'hidden_size' is missing"},
      {R"("intermediate_size": [1, 2])", "layers that differ"},
      {R"("quantization_config": {"quant_method": "aqlm"})", "does not know the method 'aqlm'"},
      {R"("a": )" + std::string(100'000, '[') + std::string(100'000, ']'), "nested past the limit"},
      {"", "not valid JSON"}};
  for (const auto& [keys, message] : cases) EXPECT_THAT(refusal(config_with(keys)), HasSubstr(message));
  EXPECT_THAT(refusal("[1]"), HasSubstr("expected an object"));
}

TEST(Config, ReadsAModelsFolderAsWindowsSavesIt) {
  const std::string text = config_with("\r\n\"num_key_value_heads\": 2.0\r\n");
  ScratchFolder folder;
  folder.write("tiny/config.json", "\xef\xbb\xbf" + text);
  const Model model = load_model(folder.path("tiny"));
  EXPECT_EQ(model.name, "tiny");
  EXPECT_EQ(model.attention.kv_heads, 2);
}

}  // namespace
}  // namespace tutti::llm
