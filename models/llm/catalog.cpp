#include "models/llm/catalog.hpp"

#include <filesystem>

#include "models/error.hpp"
#include "models/llm/config.hpp"
#include "models/names.hpp"
#include "models/text_file.hpp"

namespace tutti::llm {
namespace {

constexpr Bytes max_config_bytes = 4 << 20;

Attention grouped_attention(int heads, int kv_heads, int width) {
  return {.heads = heads, .kv_heads = kv_heads, .key_width = width, .value_width = width};
}

Attention deepseek_attention(int heads) {
  return {.heads = heads,
          .kv_heads = heads,
          .key_width = 192,
          .value_width = 128,
          .latent_rank = 512,
          .query_rank = 1536,
          .rotary_width = 64};
}

Model llama_3_1(const std::string& size, int layers, int heads, int mlp_width) {
  return {.name = "llama-3.1-" + size,
          .layers = layers,
          .hidden = 128 * heads,
          .vocabulary = 128'256,
          .mlp_width = mlp_width,
          .attention = grouped_attention(heads, 8, 128),
          .max_length = 131'072};
}

const Model* find_built_in(std::string_view name) {
  for (const Model& model : built_in_models()) {
    if (same_name(model.name, name)) return &model;
  }
  return nullptr;
}

}  // namespace

const std::vector<Model>& built_in_models() {
  // clang-format off
  static const std::vector<Model> models = {
      {.name = "kimi-k2.5", .layers = 61, .hidden = 7168, .vocabulary = 163'840, .mlp_width = 18'432,
       .attention = deepseek_attention(64),
       .experts = {.layers = 60, .count = 384, .top_k = 8, .width = 2048, .shared_width = 2048},
       .max_length = 262'144, .published = {.experts = Precision::int4}},
      {.name = "deepseek-r1", .layers = 61, .hidden = 7168, .vocabulary = 129'280, .mlp_width = 18'432,
       .attention = deepseek_attention(128),
       .experts = {.layers = 58, .count = 256, .top_k = 8, .width = 2048, .shared_width = 2048, .groups = 8,
                   .chosen_groups = 4},
       .max_length = 163'840, .draft_layers = 1, .published = Precisions::all(Precision::fp8)},
      {.name = "qwen3-235b-a22b", .layers = 94, .hidden = 4096, .vocabulary = 151'936,
       .attention = grouped_attention(64, 4, 128),
       .experts = {.layers = 94, .count = 128, .top_k = 8, .width = 1536}, .max_length = 40'960},
      {.name = "gpt-oss-120b", .layers = 36, .hidden = 2880, .vocabulary = 201'088,
       .attention = {.heads = 64, .kv_heads = 8, .key_width = 64, .value_width = 64, .window = 128,
                     .windowed_layers = 18},
       .experts = {.layers = 36, .count = 128, .top_k = 4, .width = 2880},
       .max_length = 131'072, .published = {.experts = Precision::fp4}},
      {.name = "mixtral-8x7b", .layers = 32, .hidden = 4096, .vocabulary = 32'000,
       .attention = grouped_attention(32, 8, 128),
       .experts = {.layers = 32, .count = 8, .top_k = 2, .width = 14'336}, .max_length = 32'768},
      llama_3_1("8b", 32, 32, 14'336),
      llama_3_1("70b", 80, 64, 28'672),
      llama_3_1("405b", 126, 128, 53'248)};
  // clang-format on
  return models;
}

std::string file_of_model(const std::string& name_or_path) {
  if (find_built_in(name_or_path) != nullptr) return "";
  std::error_code ignored;
  const std::filesystem::path path = name_or_path;
  return std::filesystem::is_directory(path, ignored) ? path / "config.json" : path;
}

Model load_model(const std::string& name_or_path) {
  if (const Model* model = find_built_in(name_or_path)) return *model;
  const std::filesystem::path path = file_of_model(name_or_path);
  std::error_code ignored;
  if (path.extension() != ".json" && !std::filesystem::exists(path, ignored)) {
    std::vector<std::string_view> names;
    for (const Model& model : built_in_models()) names.emplace_back(model.name);
    throw InputError("'{}' is neither a built-in model nor a config.json; {}", name_or_path,
                     suggestion(name_or_path, names));
  }
  const std::string text = read_text_file(path, max_config_bytes);
  Model model = blaming(path.string(), [&] { return parse_config(text); });
  model.name = path.stem() == "config" ? std::filesystem::absolute(path).lexically_normal().parent_path().filename()
                                       : path.stem();
  return model;
}

}  // namespace tutti::llm
