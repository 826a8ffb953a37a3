#include "sim/plan/serving_engine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace tutti::serving {
namespace {

using plan::WorkTime;

constexpr double bf16_bytes = 2;

void add_times(StepTime& sum, const StepTime& part, double times) {
  sum.work += part.work * times;
  sum.links += part.links * times;
  sum.micro_batches = sum.micro_batches || part.micro_batches;
}

StepTime in_turn(WorkTime work, const CommunicationTime& links) {
  work.communication = links.time;
  return {work, links};
}

}  // namespace

std::string Layout::name() const {
  std::string text = tp > 1 || dp == 1 ? fmt::format(" TP{}", tp) : "";
  for (const auto& [label, ways] : {std::pair{"DP", dp}, {"EP", ep}, {"PP", pp}}) {
    if (ways > 1) text += fmt::format(" {}{}", label, ways);
  }
  return text.substr(1);
}

Engine Engine::with_chunk(int chunk) const {
  Engine tuned = *this;
  tuned.chunk_ = chunk;
  return tuned;
}

double Engine::tokens_of(const StepLoad& load) const {
  return load.sequences * (1 + traffic().draft_tokens) + load.prompt_tokens;
}

double Engine::stage_share() const {
  const double layers = roofline_.model().layers;
  return std::ceil(layers / layout_.pp) / layers;
}

CommunicationTime Engine::among_group(Collective collective, double tokens) const {
  return fabric_.collective(collective, {layout_.tp}, tokens * roofline_.model().hidden * bf16_bytes);
}

WorkTime Engine::attention(const StepLoad& load) const {
  const double mean_length = traffic().input + traffic().output / 2.0;
  return roofline_.norms(tokens_of(load)) + roofline_.projections(tokens_of(load), layout_.tp) +
         roofline_.prompt_attention(load.prompt_tokens, traffic().input, layout_.tp) +
         roofline_.cached_attention(load.sequences, 1 + traffic().draft_tokens, mean_length, layout_.tp);
}

StepTime Engine::dense_layer(const StepLoad& load) const {
  const double tokens = tokens_of(load);
  return in_turn(attention(load) + roofline_.dense_mlp(tokens, layout_.tp),
                 among_group(Collective::all_reduce, tokens) * 2);
}

StepTime Engine::expert_layer(const StepLoad& load) const {
  const double tokens = tokens_of(load);

  const WorkTime work =
      attention(load) + roofline_.routed_experts(load.all_tokens, layout_.ep, layout_.stage_gpus() / layout_.ep);
  if (layout_.dp == 1) {
    WorkTime shared = roofline_.shared_experts(tokens, layout_.tp);
    if (request_.overlap) shared.launches = {};  // On a stream of their own, they start while the routed ones run.
    return in_turn(work + roofline_.router(tokens) + shared, among_group(Collective::all_reduce, tokens) * 2);
  }
  // Each GPU of an attention group takes a share of its tokens to the experts.
  const double own_tokens = std::ceil(tokens / layout_.tp);

  const CommunicationTime exchange = fabric_.exchange(roofline_.token_shape(), layout_.ep, own_tokens);
  const WorkTime shared = roofline_.shared_experts(own_tokens, 1);
  StepTime layer =
      in_turn(work + roofline_.router(own_tokens) + shared,
              among_group(Collective::reduce_scatter, tokens) + exchange + among_group(Collective::all_gather, tokens));
  if (request_.overlap) layer.work.communication -= exchange.time - roofline_.exposed(exchange.time, shared.total());
  return layer;
}

// One half computes while the other communicates, but each reads the weights.
StepTime Engine::best_expert_layer(const StepLoad& load) const {
  const StepTime whole = expert_layer(load);
  if (!request_.overlap || layout_.dp == 1 || load.sequences + load.prompt_tokens < 2) return whole;
  StepTime halves{.micro_batches = true};
  add_times(halves, expert_layer({load.sequences / 2, load.prompt_tokens / 2, load.all_tokens / 2}), 2);
  halves.work.communication = roofline_.exposed(halves.links.time, halves.work.total() - halves.work.communication);
  return halves.work.total() < whole.work.total() ? halves : whole;
}

StepTime Engine::step(double sequences, double prompt_tokens, double reading_groups) const {
  // Requests come and go at random, and all groups wait for the fullest.
  const double fullest = sequences + plan::expected_maximum(layout_.dp) * std::sqrt(std::max(0.0, sequences - 1));
  const StepLoad load{fullest, prompt_tokens, tokens_of({sequences}) * layout_.dp + prompt_tokens * reading_groups};
  const llm::Model& model = roofline_.model();
  const double slowest_stage = stage_share() * layout_.pp;  // The others wait for it.
  StepTime step;
  if (model.dense_layers() > 0) add_times(step, dense_layer(load), model.dense_layers() * slowest_stage);
  if (model.has_experts()) add_times(step, best_expert_layer(load), model.experts.layers * slowest_stage);
  const double sampled = std::max(1.0, tokens_of(load) - load.prompt_tokens);
  add_times(step, in_turn(roofline_.head(sampled, layout_.tp), among_group(Collective::all_reduce, tokens_of(load))),
            1);
  if (traffic().draft_tokens > 0) {  // One more layer and the head draft each token.
    const StepLoad drafting{load.sequences / (1 + traffic().draft_tokens), 0, sequences * layout_.dp};
    const int passes = load.sequences > 0 ? traffic().draft_tokens : 0;
    add_times(step, model.has_experts() ? expert_layer(drafting) : dense_layer(drafting), passes);
    step.work += roofline_.head(load.sequences, layout_.tp) * passes;
  }
  if (layout_.pp > 1) {
    const double bytes = tokens_of(load) * model.hidden * bf16_bytes / layout_.tp;
    add_times(step,
              in_turn({}, fabric_.collective(Collective::sendrecv, {layout_.pp, layout_.stage_gpus()}, bytes) +
                              among_group(Collective::all_gather, tokens_of(load))),
              layout_.pp);
  }
  return step;
}

double Engine::weight_bytes() const {
  const llm::Model& model = roofline_.model();
  const llm::Precisions stored = roofline_.weights();
  const double attention_bytes = model.attention_parameters(layout_.tp) * bytes_per_value(stored.attention);
  const double dense_bytes = model.mlp_parameters(model.mlp_width) / layout_.tp * bytes_per_value(stored.mlp);
  const double own_experts = std::ceil(1.0 * model.experts.count / layout_.ep) * layout_.ep / layout_.stage_gpus();
  const double expert_bytes =
      own_experts * model.mlp_parameters(model.experts.width) * bytes_per_value(stored.experts) +
      model.mlp_parameters(model.experts.shared_width) / (layout_.dp == 1 ? layout_.tp : 1) *
          bytes_per_value(stored.shared) +
      model.router_parameters() * bf16_bytes;
  const double layers =
      model.layers * attention_bytes + model.dense_layers() * dense_bytes + model.experts.layers * expert_bytes;
  const double drafter = traffic().draft_tokens > 0 ? std::max(1, model.draft_layers) * layers / model.layers : 0;
  const int embeddings = model.tied_embeddings || layout_.pp > 1 ? 1 : 2;
  return layers * stage_share() + drafter + embeddings * model.embedding_parameters() / layout_.tp * bf16_bytes;
}

double Engine::cache_bytes(double length) const {
  const llm::Model& model = roofline_.model();
  return model.cached_tokens(length) * model.cached_values(layout_.tp) * bytes_per_value(roofline_.cache()) *
         model.layers * stage_share();
}

MemoryUse Engine::memory(double sequences, double prompt_tokens) const {
  const llm::Model& model = roofline_.model();
  const double tokens = tokens_of({sequences, prompt_tokens});
  // The residual and a layer's input and output, then the widest of what lies between those.
  const double dense_values = 3.0 * model.mlp_width / layout_.tp;
  const double expert_values = model.experts.top_k * (2.0 * model.hidden + 3.0 * model.experts.width) / layout_.tp;
  const double values = tokens * (3.0 * model.hidden + std::max(dense_values, expert_values));
  return {weight_bytes(), sequences * layout_.pp * cache_bytes(traffic().input + traffic().output),
          values * bf16_bytes};
}

bool Engine::fits(double sequences, double prompt_tokens) const {
  return memory(sequences, prompt_tokens).total() <= roofline_.gpu().usable_bytes();
}

}  // namespace tutti::serving
