#include "models/llm/quantisation.hpp"

#include <array>
#include <cctype>
#include <optional>

#include "models/error.hpp"
#include "models/settings.hpp"

namespace tutti::llm {
namespace {

enum Part : std::uint8_t { attention_part, mlp_part, shared_part, experts_part, parts };

/// Names and patterns of modules differ between tools, but the words in them do not.
std::optional<Part> part_named_by(std::string_view module, const Model& model) {
  if (mentions(module, {"norm", "vision", "visual", "audio", "router", "indexer", "bias", "expert_gate"})) return {};
  if (mentions(module, {"attn", "attention"})) return attention_part;
  if (mentions(module, {"shared_expert"})) return shared_part;
  if (mentions(module, {"experts"})) return experts_part;
  const bool is_router = model.has_experts() && mentions(module, {"gate"}) && !mentions(module, {"proj"});
  if (mentions(module, {"mlp", "feed_forward"}) && !is_router) return mlp_part;
  return {};
}

/// A part counts as left out where a pattern names it, or where most of its layers are listed.
std::array<bool, parts> parts_left_out(ConfigFields& fields, const Model& model) {
  const std::array<int, parts> layers = {model.layers, model.dense_layers(), model.experts.layers,
                                         model.experts.layers};
  std::array<std::set<std::string>, parts> listed;
  std::array<bool, parts> left_out = {};
  for (const char* list :
       {"ignore", "modules_to_not_convert", "exclude_modules", "ignored_layers", "exclude", "llm_int8_skip_modules"}) {
    for (const std::string& module : fields.items({fmt::format("quantization_config.{}", list)})) {
      const std::optional<Part> part = part_named_by(module, model);
      if (!part) continue;
      const std::string layer = cut(cut(module, "layers.").second, ".").first;
      const bool is_one_layer = !layer.empty() && std::isdigit(static_cast<unsigned char>(layer.front())) != 0;
      if (is_one_layer) listed.at(*part).insert(layer);
      if (!is_one_layer || 2 * std::ssize(listed.at(*part)) > layers.at(*part)) left_out.at(*part) = true;
    }
  }
  return left_out;
}

Precision quantised_precision(ConfigFields& fields, Model& model) {
  std::string method =
      fields.text({"quantization_config.quant_algo", "quantization_config.global_quant_config.weight.dtype",
                   "quantization_config.quant_method"});
  int bits = fields.count_or({"quantization_config.bits", "quantization_config.w_bit"}, 0);
  if (fields.flag_or({"quantization_config.load_in_4bit"}, false)) bits = 4;
  if (fields.flag_or({"quantization_config.load_in_8bit"}, false)) bits = 8;
  bool is_float = false;
  for (const std::string& key : fields.keys_under("quantization_config.config_groups.")) {
    if (!key.ends_with(".weights.num_bits") || (bits > 0 && fields.count({key}) >= bits)) continue;
    bits = fields.count({key});
    is_float = fields.text({key.substr(0, key.rfind('.')) + ".type"}) == "float";
  }
  if (mentions(method, {"fp4"}) || (bits == 4 && is_float)) return Precision::fp4;
  if (bits == 4 || mentions(method, {"int4", "w4a"})) return Precision::int4;
  if (mentions(method, {"fp8"}) || (bits == 8 && is_float)) return Precision::fp8;
  if (bits == 8 || mentions(method, {"int8", "w8a"})) {
    model.notes.emplace_back("its int8 weights are planned as fp8");
    return Precision::fp8;
  }
  throw InputError(
      "quantization_config: Tutti does not know the method '{}'{}; remove the section, and give --precision", method,
      bits > 0 ? fmt::format(" with {} bits", bits) : "");
}

}  // namespace

void read_quantisation(ConfigFields& fields, Model& model) {
  if (fields.keys_under("quantization_config.").empty()) return;
  const Precision precision = quantised_precision(fields, model);
  const std::array<bool, parts> left_out = parts_left_out(fields, model);
  const auto of = [&](Part part) { return left_out.at(part) ? Precision::bf16 : precision; };
  model.published = {of(attention_part), of(mlp_part), of(shared_part), of(experts_part)};
}

}  // namespace tutti::llm
