#include "cli/plan/serving_document.hpp"

#include <array>

#include "cli/plan/plan_records.hpp"

namespace tutti::cli {
namespace {

using serving::OperatingPoint;

double in_ms(Seconds time) {
  return 1e3 * time.count();
}

Json layout_record(const serving::Layout& layout, int engines) {
  return {{"engines", engines}, {"tp", layout.tp}, {"dp", layout.dp}, {"ep", layout.ep}, {"pp", layout.pp}};
}

Json memory_record(const serving::MemoryUse& memory) {
  return {{"weights", gibibytes(memory.weights)},
          {"kv_cache", gibibytes(memory.cache)},
          {"activations", gibibytes(memory.activations)}};
}

Json point_record(const serving::SystemPlan& system, const OperatingPoint& point) {
  Json record = {{"layout", point.name()},
                 {"disaggregated", point.prefill.has_value()},
                 {"gpus", point.gpus()},
                 {"concurrency", point.batch * point.engines},
                 {"tok_s_gpu", point.tokens_per_gpu},
                 {"tok_s_user", point.tokens_per_user()},
                 {"tpot_ms", in_ms(point.tpot())},
                 {"ttft_ms", in_ms(point.ttft)},
                 {"requests_s", point.requests_per_second}};
  record.update(cost_record(system.roofline.gpu(), point.tokens_per_gpu));
  record.update(
      {{"tpot_split_ms",
        {{"compute", in_ms(point.token.compute)},
         {"memory", in_ms(point.token.memory)},
         {"launches", in_ms(point.token.launches)},
         {"communication", in_ms(point.token.communication)}}},
       {"chunk", point.chunk},
       {"micro_batches", point.micro_batches ? 2 : 1},
       {"decode", layout_record(point.layout, point.engines)},
       {"prefill", layout_record(point.prefill ? point.prefill->layout : point.layout, point.prefill_engines)},
       {"memory_gib", memory_record(point.memory)}});
  return record;
}

void add_picks(Json& record, const serving::SystemPlan& system, const serving::Findings& findings) {
  for (const auto& [key, pick] : {std::pair{"best", &findings.best},
                                  {"simplest", &findings.simplest},
                                  {"together", &findings.together},
                                  {"apart", &findings.apart},
                                  {"across", &findings.across}}) {
    record[key] = *pick ? point_record(system, **pick) : Json();
  }
}

Json shortfall_record(const serving::Shortfall& shortfall) {
  const std::optional<serving::Layout>& smallest = shortfall.smallest_that_fits;
  Json record = {{"layout", shortfall.closest.name()}, {"gpus", shortfall.closest.gpus()}};
  record.update(shortage_record(shortfall.needed.total(), shortfall.available));
  record["memory_gib"] = memory_record(shortfall.needed);
  record["smallest_that_fits"] =
      smallest ? Json{{"layout", smallest->name()}, {"gpus", shortfall.gpus_needed}} : Json();
  return record;
}

Json precision_record(const plan::Roofline& roofline) {
  const llm::Model& model = roofline.model();
  const llm::Precisions weights = roofline.weights();
  Json record;
  if (model.has_experts()) record["experts"] = precision_name(weights.experts);
  if (model.experts.shared_width > 0) record["shared_experts"] = precision_name(weights.shared);
  if (model.dense_layers() > 0) record["mlp"] = precision_name(weights.mlp);
  record["attention"] = precision_name(weights.attention);
  record["kv_cache"] = precision_name(roofline.cache());
  return record;
}

Json ratio_records(const serving::Findings& findings, const serving::Findings& reference) {
  Json records = Json::array();
  for (const auto& [speed, ratio] : ratios_by_speed(findings, reference))
    records.push_back({{"tok_s_user", speed}, {"ratio", ratio}});
  return records;
}

Json system_record(const serving::SystemPlan& system) {
  const serving::Findings& findings = system.findings;
  const llm::Gpu& gpu = system.roofline.gpu();
  Json record = {{"name", system.topology.name},
                 {"description", system.topology.description},
                 {"projected", system.topology.projected},
                 {"precision", precision_record(system.roofline)},
                 {"usd_per_gpu_hour", gpu.dollars_per_hour},
                 {"watts_per_gpu", gpu.watts},
                 {"fits", !findings.shortfall},
                 {"shortfall", findings.shortfall ? shortfall_record(*findings.shortfall) : Json()}};
  add_picks(record, system, findings);
  record["earliest"] = findings.earliest ? point_record(system, *findings.earliest) : Json();
  if (system.unchanged) {
    add_picks(record["without_overrides"], system, *system.unchanged);
    record["gain_from_overrides"] = ratio_records(findings, *system.unchanged);
  }
  record["frontier"] = Json::array();
  for (const OperatingPoint& point : findings.frontier) record["frontier"].push_back(point_record(system, point));
  record["assumptions"] = assumption_records(system.topology);
  return record;
}

Json comparison_record(const serving::Plan& plan, const serving::Comparison& comparison) {
  constexpr std::array<const char*, 4> causes = {"layout", "disaggregation", "fabric", "gpu"};
  const serving::SystemPlan& system = plan.systems[comparison.system];
  const serving::SystemPlan& reference = plan.systems[comparison.reference];

  Json factors = Json::array();
  for (const serving::Factor& factor : comparison.factors) {
    factors.push_back({{"cause", causes.at(factor.cause)},
                       {"factor", factor.gain},
                       {"layout", factor.reached.name()},
                       {"tok_s_gpu", factor.reached.tokens_per_gpu}});
  }

  Json record = lead_record(system, reference);
  record.update({{"ratio_to_simplest", system.findings.best->tokens_per_gpu / comparison.start.tokens_per_gpu},
                 {"start", {{"layout", comparison.start.name()}, {"tok_s_gpu", comparison.start.tokens_per_gpu}}},
                 {"factors", factors},
                 {"by_speed", ratio_records(system.findings, reference.findings)}});
  return record;
}

/// Each system's best tok/s/GPU at round speeds for a user, up to the fastest.
Json speed_records(const serving::Plan& plan) {
  Json rows = Json::array();
  for (const int speed : serving::round_speeds) {
    Json points = Json::array();
    for (const serving::SystemPlan& system : plan.systems) {
      const OperatingPoint* point = system.findings.best_at(speed);
      points.push_back(point == nullptr ? Json()
                                        : Json{{"tok_s_gpu", point->tokens_per_gpu}, {"layout", point->name()}});
    }
    if (std::ranges::all_of(points, &Json::is_null)) break;
    rows.push_back({{"tok_s_user", speed}, {"systems", points}});
  }
  return rows;
}

Json validated_record(const serving::Plan& plan) {
  std::optional<llm::ServingError> error;
  for (const serving::SystemPlan& system : plan.systems) {
    if (!(error = llm::validated_error(system.topology))) return {};
  }
  return {
      {"tpot_median", error->median}, {"tpot_median_left_out", error->left_out}, {"measured_on", error->measured_on}};
}

}  // namespace

Json serving_document(const serving::Plan& plan) {
  const serving::Request& request = plan.request;
  const serving::Traffic& traffic = request.traffic;
  Json document = {{"schema", 1},
                   {"kind", "serving"},
                   {"model", model_record(request.model)},
                   {"workload",
                    {{"input", traffic.input},
                     {"output", traffic.output},
                     {"chunk", traffic.chunk},
                     {"draft_tokens", traffic.draft_tokens},
                     {"tokens_per_step", traffic.tokens_per_step()},
                     {"max_gpus", request.gpus}}},
                   {"target",
                    {{"tok_s_user", request.tpot ? Json(1 / request.tpot->count()) : Json()},
                     {"tpot_ms", request.tpot ? Json(in_ms(*request.tpot)) : Json()},
                     {"ttft_ms", request.ttft ? Json(in_ms(*request.ttft)) : Json()}}},
                   {"comparisons", Json::array()},
                   {"systems", Json::array()},
                   {"by_speed", speed_records(plan)},
                   {"validated_error", validated_record(plan)},
                   {"notes", plan.notes}};
  for (const serving::Comparison& comparison : plan.comparisons)
    document["comparisons"].push_back(comparison_record(plan, comparison));
  for (const serving::SystemPlan& system : plan.systems) document["systems"].push_back(system_record(system));
  return document;
}

}  // namespace tutti::cli
