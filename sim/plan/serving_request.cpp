#include "sim/plan/serving_request.hpp"

#include "models/error.hpp"
#include "models/names.hpp"

namespace tutti::serving {
namespace {

using llm::Precision;

void check_pins(const Pins& pins, const llm::Model& model, std::string_view prefix) {
  if (pins.tp && model.attention.heads % *pins.tp != 0) {
    throw InputError("--{}tp {} does not divide the model's {} attention heads", prefix, *pins.tp,
                     model.attention.heads);
  }
  if (pins.pp > model.layers)
    throw InputError("--{}pp {} is more than the model's {} layers", prefix, *pins.pp, model.layers);
  if (!model.has_experts() && (pins.ep > 1 || pins.dp > 1)) {
    throw InputError("--{0}ep and --{0}dp need a model with experts; copies of an engine change nothing for each GPU",
                     prefix);
  }
  if (model.has_experts() && pins.ep > model.experts.count) {
    throw InputError("--{}ep {} is more than the model's {} experts", prefix, *pins.ep, model.experts.count);
  }
}

Precision narrowest_arithmetic(const llm::Gpu& gpu) {
  for (const Precision precision : {Precision::fp4, Precision::fp8}) {
    if (gpu.arithmetic_for(precision) == precision) return precision;
  }
  return Precision::bf16;
}

llm::Precisions weights_on(const Request& request, const llm::Gpu& gpu) {
  const llm::Model& model = request.model;
  if (request.as_published) return model.published;
  const Precision wanted = request.weights.value_or(narrowest_arithmetic(gpu));
  const bool is_quantised = model.published != llm::Precisions{};
  const auto convert = [&](Precision published) {
    if (is_quantised && published == Precision::bf16) return published;  // Its makers found that it must stay so.
    return !request.weights && bytes_per_value(published) < bytes_per_value(wanted) ? published : wanted;
  };
  llm::Precisions weights = {convert(model.published.attention), convert(model.published.mlp),
                             convert(model.published.shared), convert(model.published.experts)};
  // Beside experts, attention is a small share of the weights, so 4-bit checkpoints leave it as it was.
  if (model.has_experts() && bytes_per_value(weights.attention) < 1) weights.attention = model.published.attention;
  return weights;
}

}  // namespace

int parse_length(std::string_view text) {
  constexpr int longest = 1 << 24;
  return parse_token_count(text, longest);
}

double Traffic::tokens_per_step() const {
  double tokens = 1;
  for (int draft = 0; draft < draft_tokens; ++draft) tokens = 1 + acceptance * tokens;
  return tokens;
}

void Request::set_precision(std::string_view name) {
  as_published = same_name(name, "published");
  if (!as_published) weights = llm::parse_precision(name);
}

void Request::check() const {
  constexpr int max_draft_tokens = 16;
  check_pins(decode, model, "");
  check_pins(prefill, model, "prefill-");
  if (traffic.draft_tokens > max_draft_tokens) throw InputError("--draft-tokens can be at most {}", max_draft_tokens);
  if (prefill.any() && disaggregated == false) throw InputError("a layout for prefill needs prefill and decode apart");
}

plan::Roofline Request::roofline_on(const llm::Gpu& gpu) const {
  const llm::Precisions stored = weights_on(*this, gpu);
  const bool is_plain = as_published ? stored == llm::Precisions{} : weights == Precision::bf16;
  return {model, gpu, stored, cache.value_or(is_plain ? Precision::bf16 : gpu.arithmetic_for(Precision::fp8))};
}

}  // namespace tutti::serving
