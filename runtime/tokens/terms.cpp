#include "runtime/tokens/terms.hpp"

#include "kernels/tokens/launch.hpp"
#include "models/error.hpp"

namespace tutti {
namespace {

std::string text_of_terms(const TokenTerms& terms) {
  return fmt::format("{{experts {}, topK {}, hidden {}, maxTokens {}, type {}, algorithm {:.32}}}", terms.experts,
                     terms.top_k, terms.hidden, terms.most_tokens, terms.type, terms.algorithm.value_or("NULL"));
}

AgreedTerms checked_terms(const TokenTerms& terms, const Layout& layout) {
  if (terms.type != ncclBfloat16 && terms.type != ncclFloat8e4m3) {
    throw InputError("tokens are ncclBfloat16 or ncclFloat8e4m3, not of type {}", terms.type);
  }
  const TokenShape shape{.hidden = terms.hidden,
                         .top_k = terms.top_k,
                         .experts = terms.experts,
                         .type = terms.type == ncclBfloat16 ? TokenType::bf16 : TokenType::fp8};
  if (shape.experts > static_cast<int>(kernels::max_token_experts)) {
    throw InputError("{} experts are past the limit of {}", shape.experts, kernels::max_token_experts);
  }
  shape.check();
  if (const Bytes row = shape.value_bytes(TokenPhase::dispatch); row % sizeof(kernels::Vector) != 0) {
    throw InputError("a row must be a multiple of 16 bytes, and {} values take {}", shape.hidden, row);
  }
  if (terms.most_tokens < 1 || terms.most_tokens > max_tokens) {
    throw InputError("maxTokens must be from 1 to {}, not {}", max_tokens, terms.most_tokens);
  }
  if (layout.ranks() > static_cast<int>(kernels::max_token_ranks)) {
    throw InputError("dispatch and combine take up to {} ranks, not {}", kernels::max_token_ranks, layout.ranks());
  }
  const TokenAlgorithm& algorithm =
      terms.algorithm ? find_token_algorithm(*terms.algorithm) : default_token_algorithm(layout, terms.most_tokens);
  return {shape, terms.most_tokens, {algorithm, layout}};
}

}  // namespace

std::vector<std::string> gather_texts(Bootstrap& bootstrap, const std::string& own) {
  std::vector<std::string> texts;
  for (const auto& bytes : bootstrap.all_gather_bytes(std::as_bytes(std::span(own)))) {
    texts.emplace_back(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  }
  return texts;
}

AgreedTerms agree_on(const TokenTerms& terms, const Layout& layout, Bootstrap& bootstrap) {
  const std::vector<std::string> texts = gather_texts(bootstrap, text_of_terms(terms));
  for (std::size_t rank = 1; rank < texts.size(); ++rank) {
    if (texts[rank] == texts.front()) continue;
    throw RuntimeError(ncclInvalidUsage, "ranks disagree on the shape: rank 0 gave {}, but rank {} gave {}",
                       texts.front(), rank, texts[rank]);
  }
  try {
    return checked_terms(terms, layout);
  } catch (const InputError& error) {
    throw RuntimeError(ncclInvalidArgument, "{}", error.what());
  }
}

}  // namespace tutti
