#include "cli/plan/training_document.hpp"

#include "cli/plan/plan_records.hpp"

namespace tutti::cli {
namespace {

using plan::TrainedSystem;
using plan::TrainingPoint;

Json held_record(const plan::TrainingMemory& memory) {
  return {{"weights", gibibytes(memory.weights)},
          {"gradients", gibibytes(memory.gradients)},
          {"optimizer", gibibytes(memory.optimizer)},
          {"activations", gibibytes(memory.activations)}};
}

Json job_record(const plan::TrainingPlan& plan, const TrainedSystem& system, const TrainingPoint& point) {
  const plan::TrainingLayout& layout = point.layout;
  const plan::StepTime& step = point.step;
  Json record = {{"layout", layout.text()},
                 {"gpus", layout.gpus()},
                 {"step_s", step.total().count()},
                 {"tok_s_gpu", point.tokens_per_gpu},
                 {"mfu", point.mfu}};
  record.update(cost_record(system.roofline.gpu(), point.tokens_per_gpu));
  record.update({{"step_split_s",
                  {{"compute", step.work.compute.count()},
                   {"memory", step.work.memory.count()},
                   {"launches", step.work.launches.count()},
                   {"communication", step.communication().count()},
                   {"bubble", step.bubble.count()}}},
                 {"communication_s",
                  {{"tensor", step.work.communication.count()},
                   {"expert", step.experts.count()},
                   {"data", step.data.count()},
                   {"pipeline", step.pipeline.count()}}},
                 {"tp", layout.tp},
                 {"dp", layout.dp},
                 {"pp", layout.pp},
                 {"ep", layout.ep},
                 {"interleave", layout.interleave},
                 {"sharding", sharding_name(layout.sharding)},
                 {"shard_gpus", layout.shard_span},
                 {"micro_batch", layout.micro_batch},
                 {"micro_batches", layout.micro_batches(plan.question.work)},
                 {"stage_layers", layout.stage_layers(plan.model)},
                 {"recomputed_layers", layout.recomputed},
                 {"memory_gib", held_record(point.memory)}});
  return record;
}

Json misfit_record(const plan::TrainingMisfit& misfit, double available) {
  const auto named = [](const TrainingPoint& point) {
    return Json{{"layout", point.layout.text()}, {"gpus", point.layout.gpus()}};
  };
  const plan::TrainingMemory& memory = misfit.nearest.memory;
  Json record = named(misfit.nearest);
  record.update(shortage_record(memory.total(), available));
  record["memory_gib"] = held_record(memory);
  record["smallest_that_fits"] = misfit.smallest ? named(*misfit.smallest) : Json();
  if (misfit.smallest) record["smallest_that_fits"]["drops_pins"] = misfit.drops_pins;
  return record;
}

Json trained_record(const plan::TrainingPlan& plan, const TrainedSystem& system) {
  const plan::TrainingFindings& findings = system.findings;
  const llm::Gpu& gpu = system.roofline.gpu();
  const auto best_of = [&](const plan::TrainingFindings& of) {
    return of.best ? job_record(plan, system, *of.best) : Json();
  };
  Json record = {{"name", system.topology.name},
                 {"description", system.topology.description},
                 {"projected", system.topology.projected},
                 {"usd_per_gpu_hour", gpu.dollars_per_hour},
                 {"watts_per_gpu", gpu.watts},
                 {"fits", !findings.misfit},
                 {"shortfall", findings.misfit ? misfit_record(*findings.misfit, gpu.usable_bytes()) : Json()},
                 {"best", best_of(findings)},
                 {"frontier", Json::array()},
                 {"jobs", Json::array()},
                 {"layouts_weighed", findings.layouts},
                 {"assumptions", assumption_records(system.topology)}};
  for (const TrainingPoint& job : findings.jobs) {
    record["jobs"].push_back(job_record(plan, system, job));
    if (findings.is_on_frontier(job)) record["frontier"].push_back(record["jobs"].back());
  }
  if (system.unchanged && system.unchanged->best) {
    const TrainingPoint& before = *system.unchanged->best;
    record["without_overrides"]["best"] = {{"layout", before.layout.text()},
                                           {"gpus", before.layout.gpus()},
                                           {"step_s", before.step.total().count()},
                                           {"tok_s_gpu", before.tokens_per_gpu}};
  }
  return record;
}

Json comparison_record(const plan::TrainingPlan& plan, const plan::TrainingComparison& comparison) {
  const TrainedSystem& system = plan.systems[comparison.system];
  const TrainedSystem& reference = plan.systems[comparison.reference];
  const TrainingPoint& best = *system.findings.best;
  const TrainingPoint& start = *reference.findings.best;
  Json factors = Json::array();
  const auto add = [&](const char* cause, const TrainingPoint& from, const TrainingPoint& to) {
    factors.push_back({{"cause", cause},
                       {"factor", to.tokens_per_gpu / from.tokens_per_gpu},
                       {"layout", to.layout.text()},
                       {"tok_s_gpu", to.tokens_per_gpu}});
  };
  if (comparison.with_fabric) add("fabric", start, *comparison.with_fabric);
  add("gpu", comparison.with_fabric.value_or(start), best);
  Json record = lead_record(system, reference);
  record["start"] = {{"layout", start.layout.text()}, {"tok_s_gpu", start.tokens_per_gpu}};
  record["factors"] = factors;
  return record;
}

}  // namespace

Json training_document(const plan::TrainingPlan& plan) {
  const plan::TrainingQuestion& question = plan.question;
  Json document = {{"schema", 1},
                   {"kind", "training"},
                   {"model", model_record(plan.model)},
                   {"workload",
                    {{"sequence", question.work.sequence},
                     {"global_batch", question.work.global_batch},
                     {"precision", precision_name(question.precision)},
                     {"bucket_bytes", question.work.bucket},
                     {"max_gpus", question.gpus}}},
                   {"target", {{"step_s", question.target ? Json(question.target->count()) : Json()}}},
                   {"comparisons", Json::array()},
                   {"systems", Json::array()},
                   {"validated_error", nullptr},
                   {"notes", plan.notes}};
  for (const auto& comparison : plan.comparisons)
    document["comparisons"].push_back(comparison_record(plan, comparison));
  for (const TrainedSystem& system : plan.systems) document["systems"].push_back(trained_record(plan, system));
  return document;
}

}  // namespace tutti::cli
