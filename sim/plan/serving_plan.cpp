#include "sim/plan/serving_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace tutti::serving {
namespace {

Findings search_on(const Request& request, Interconnect& fabric) {
  return search(request, request.roofline_on(llm::gpu_of(fabric.topology())), fabric);
}

// The fabric's share is what the reference's own GPUs gain on the other's fabric, with the layouts that it allows.
Comparison compare_with(const Plan& plan, std::size_t system, std::size_t reference, Interconnect& fabric) {
  const SystemPlan& slow = plan.systems[reference];
  Comparison comparison{system, reference, slow.findings.simplest.value_or(*slow.findings.best), {}};
  const auto add = [&](Factor::Cause cause, const std::optional<OperatingPoint>& reached) {
    const OperatingPoint& before = comparison.factors.empty() ? comparison.start : comparison.factors.back().reached;
    if (reached) comparison.factors.push_back({cause, reached->tokens_per_gpu / before.tokens_per_gpu, *reached});
  };
  if (slow.findings.simplest) {
    add(Factor::layout, slow.findings.together);
    add(Factor::disaggregation, slow.findings.best);
  }
  add(Factor::fabric, search(plan.request, slow.roofline, fabric).best);
  add(Factor::gpu, plan.systems[system].findings.best);
  return comparison;
}

void note_limits(Plan& plan) {
  const Request& request = plan.request;
  const int length = request.traffic.input + request.traffic.output;
  if (request.model.max_length > 0 && length > request.model.max_length) {
    plan.notes.push_back(
        fmt::format("{} tokens are more than the {} that the model was made for", length, request.model.max_length));
  }
  if (request.traffic.draft_tokens > 0 && request.model.draft_layers == 0) {
    plan.notes.emplace_back("the model has no layer for multi-token prediction, so a drafter of one layer is assumed");
  }
  for (const SystemPlan& system : plan.systems) {
    const Topology& topology = system.topology;
    if (topology.projected) plan.notes.push_back(topology.name + " is projected from announced figures");
    if (!topology.network || !system.unchanged) continue;
    const LinkSpec& pcie = topology.network->pcie;
    const double nic = topology.network->nic.bandwidth.gigabytes_per_second();
    if (nic <= pcie.bandwidth.gigabytes_per_second()) continue;
    plan.notes.push_back(
        fmt::format("PCIe holds the NICs of {} to {:.0f} Gb/s; for their full rate add --set pcie.bandwidth={:.0f}GB/s",
                    topology.name, 8 * pcie.usable().gigabytes_per_second(), std::ceil(nic / pcie.efficiency)));
  }
}

}  // namespace

std::vector<std::pair<int, double>> ratios_by_speed(const Findings& findings, const Findings& reference) {
  std::vector<std::pair<int, double>> ratios;
  for (const int speed : round_speeds) {
    const OperatingPoint* own = findings.best_at(speed);
    const OperatingPoint* other = reference.best_at(speed);
    if (own != nullptr && other != nullptr) ratios.emplace_back(speed, own->tokens_per_gpu / other->tokens_per_gpu);
  }
  return ratios;
}

Plan make_plan(Request request, const std::vector<plan::System>& systems, const plan::Libraries& libraries) {
  request.check();
  Plan plan{std::move(request)};
  plan.notes = plan.request.model.notes;
  const bool has_default_target = !plan.request.tpot && !plan.request.batch;
  if (has_default_target) plan.request.tpot = Seconds(1 / default_tokens_per_user);
  std::vector<Interconnect> fabrics;
  for (const plan::System& system : systems) {
    const plan::Roofline roofline = plan.request.roofline_on(llm::gpu_of(system.topology));
    Interconnect& fabric = fabrics.emplace_back(system.topology, libraries);
    plan.systems.push_back({system.topology, roofline, search(plan.request, roofline, fabric)});
  }
  const auto is_too_slow = [](const SystemPlan& system) {
    return !system.findings.best && !system.findings.frontier.empty();
  };
  if (has_default_target && std::ranges::any_of(plan.systems, is_too_slow)) {
    plan.notes.push_back(
        fmt::format("not every system gives a user {} tok/s, so there is no such target", default_tokens_per_user));
    plan.request.tpot.reset();
    for (std::size_t i = 0; i < systems.size(); ++i) plan.systems[i].findings = search_on(plan.request, fabrics[i]);
  }
  for (std::size_t i = 0; i < systems.size(); ++i) {
    if (!systems[i].unchanged) continue;
    Interconnect fabric(*systems[i].unchanged, libraries);
    plan.systems[i].unchanged = search_on(plan.request, fabric);
  }
  for (const auto& [system, slowest] : plan::paired_with_slowest(plan.systems))
    plan.comparisons.push_back(compare_with(plan, system, slowest, fabrics[system]));
  note_limits(plan);
  return plan;
}

}  // namespace tutti::serving
