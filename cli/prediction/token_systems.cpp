#include "cli/prediction/token_systems.hpp"

#include "cli/prediction/explanation_report.hpp"
#include "cli/prediction/trust_report.hpp"
#include "cli/progress_line.hpp"
#include "cli/token_options.hpp"
#include "models/error.hpp"
#include "models/text_file.hpp"

namespace tutti::cli {
namespace {

Json token_explanation(const TokenPrediction& prediction) {
  Json record = explanation_record(prediction.explanation, prediction.time_alone);
  for (const TokenPrediction::Way& way : prediction.ways) {
    const bool is_chosen = &way == &prediction.ways.front();
    record["contenders"].push_back({{"algo", way.mode->name.empty() ? way.algorithm : way.mode->name},
                                    {"proto", ""},
                                    {"channels", way.blocks},
                                    {"time_us", Microseconds(is_chosen ? prediction.time_alone : way.estimate).count()},
                                    {"simulated", is_chosen}});
  }
  return record;
}

}  // namespace

TokenQuestion token_question_of(TokenPhase phase, const SharedOptions& shared, const SimOptions& options) {
  if (options.direct)
    throw InputError("--direct does not apply to {}; the algorithm is --algo direct", shared.collective);
  const TokenShape shape = token_shape_of(shared);
  TokenQuestion question{.phase = phase,
                         .shape = shape,
                         .tokens = token_counts_of(shared, phase, shape),
                         .constraints = {options.library, shared.tokens.mode, {}, shared.channels},
                         .detail = options.exact ? Detail::exact : Detail::folded,
                         .trace = options.trace_file.has_value()};
  if (shared.algorithm != "auto") question.constraints.algorithm = shared.algorithm;
  if (question.trace && question.tokens.size() != 1) throw InputError("--trace needs one count, as in --tokens 128");
  return question;
}

Json predicted_tokens(const Fabric& fabric, const TokenQuestion& question, const SimOptions& options) {
  const TokenConstraints& forced = question.constraints;
  const std::string library(token_modes_of(fabric.topology(), forced.library, forced.mode).front()->library);
  for (const std::string& text : options.overrides) {
    if (!text.starts_with("moe.") || text.starts_with("moe." + library)) continue;
    throw InputError("--set {} is not a cost of {}, which is predicted; add --library", text, library);
  }
  Json system = token_shape_record(question.shape, question.phase);
  system["library"] = library;
  for (const TokenPrediction& prediction : predict_tokens(fabric, question, progress_line(fabric.topology().name))) {
    const TokenPrediction::Way& way = prediction.ways.front();
    Json result = token_record(question.phase, question.shape, prediction.tokens, prediction.times,
                               prediction.remote_rows, way.algorithm, way.blocks);
    result["mode"] = way.mode->name.empty() ? "none" : way.mode->name;
    if (!question.neighbours.empty()) result["alone_us"] = Microseconds(prediction.time_alone).count();
    for (const Seconds time : prediction.neighbour_times) result["alongside_us"].push_back(Microseconds(time).count());
    result["trust"] = trust_record(trust_of(fabric, question, prediction));
    if (options.explain) result["explanation"] = token_explanation(prediction);
    if (options.page_file && question.neighbours.empty())
      result["busiest_links"] = links_record(prediction.explanation.links, prediction.time_alone);
    if (options.trace_file) replace_file(*options.trace_file, prediction.trace);
    system["results"].push_back(result);
  }
  return system;
}

}  // namespace tutti::cli
