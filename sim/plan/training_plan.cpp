#include "sim/plan/training_plan.hpp"

#include <algorithm>

#include "models/error.hpp"

namespace tutti::plan {
namespace {

Roofline training_roofline(const llm::Model& model, const TrainingQuestion& question, const Topology& topology) {
  llm::Gpu gpu = llm::gpu_of(topology);
  if (gpu.arithmetic_for(question.precision) != question.precision) {
    throw InputError("the GPU of {} cannot train in {}", topology.name, precision_name(question.precision));
  }
  if (!question.overlap) gpu.engine.overlap_efficiency = 0;
  return {model, gpu, llm::Precisions::all(question.precision)};
}

void compare_trained(TrainingPlan& plan, std::vector<Communication>& fabrics) {
  for (const auto& [system, slowest] : paired_with_slowest(plan.systems)) {
    const auto gpus_of = [&](std::size_t index) { return plan.systems[index].findings.best->layout.gpus(); };
    TrainingQuestion question = plan.question;
    question.least_gpus = std::min(gpus_of(system), gpus_of(slowest));
    plan.comparisons.push_back(
        {system, slowest, search_training(plan.systems[slowest].roofline, fabrics[system], question).best});
  }
}

}  // namespace

TrainingPlan plan_training(const llm::Model& model, const TrainingQuestion& question,
                           const std::vector<System>& systems, const Libraries& libraries) {
  if (question.precision == llm::Precision::int4)
    throw InputError("int4 only stores weights; train in bf16, fp8 or fp4");
  TrainingPlan plan{.model = model, .question = question, .notes = model.notes};
  if (model.max_length > 0 && question.work.sequence > model.max_length) {
    plan.notes.push_back(fmt::format("the model was made for at most {} tokens", model.max_length));
  }
  std::vector<Communication> fabrics;
  for (const System& system : systems) {
    const Roofline roofline = training_roofline(model, question, system.topology);
    Communication& fabric = fabrics.emplace_back(system.topology, libraries.collectives, libraries.tokens);
    plan.systems.push_back({system.topology, roofline, search_training(roofline, fabric, question)});
    if (system.topology.projected) plan.notes.push_back(system.topology.name + " is projected from announced figures");
    if (!system.unchanged || llm::gpu_of(*system.unchanged).arithmetic_for(question.precision) != question.precision)
      continue;
    Communication before(*system.unchanged, libraries.collectives, libraries.tokens);
    plan.systems.back().unchanged =
        search_training(training_roofline(model, question, *system.unchanged), before, question);
  }
  compare_trained(plan, fabrics);
  return plan;
}

}  // namespace tutti::plan
