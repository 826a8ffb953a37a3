#include "runtime/planner.hpp"

#include <algorithm>
#include <utility>

#include "algorithms/runtime_limits.hpp"
#include "models/error.hpp"
#include "models/hash.hpp"
#include "models/names.hpp"
#include "runtime/error.hpp"
#include "runtime/log.hpp"

namespace tutti {
namespace {

constexpr std::size_t recent_plans = 128;

std::uint32_t signature_of(const Call& call, const Choice& choice) {
  return static_cast<std::uint32_t>(
      hash_of(hash_of_call(call), hash_of_text(choice.algorithm->name), choice.channels, choice.chunk));
}

}  // namespace

Planner::Planner(Fabric fabric, const Roster& roster, const Tuning& tuning)
    : fabric_(std::move(fabric)), roster_(roster), tuning_(tuning) {
  for (const Member& member : roster.members()) min_channels_ = std::max(min_channels_, member.min_channels);
  min_channels_ = std::min(min_channels_, fabric_.topology().library.max_channels);
  force({});
}

void Planner::force(const Constraints& constraints) {
  constraints.check_sizes(fabric_.topology().library.max_channels);
  constraints_ = within_the_runtime(fabric_, constraints);
  is_forced_ = constraints.force_anything();
  forget();
}

void Planner::allow_direct_calls() {
  if (!std::exchange(allows_direct_, true)) forget();
}

void Planner::forget() {
  options_.clear();
  recent_.assign(recent_plans, {});
}

Planner::Options& Planner::options_for(const Call& call) {
  const bool in_switch = fabric_.can_reduce_in(Reducer::nvswitch) && switches_reduce(call.type, call.op);
  return options_.try_emplace({call.collective, call.root, in_switch}, fabric_, call, constraints_, allows_direct_)
      .first->second;
}

/// Of NCCL_ALGO, which counts twice, and of NCCL_PROTO.
int Planner::breaches_of(const Call& call, const Choice& choice) const {
  const AllowedChoices& allowed = roster_.allowed();
  return (constraints_.algorithm != nullptr || allowed.allows(call.collective, *choice.algorithm) ? 0 : 2) +
         (allowed.allows(call.collective, choice.protocol) ? 0 : 1);
}

bool Planner::can_run(const Call& call, Selector& selector, const Choice& choice) const {
  return selector.can_run(choice) &&
         (!roster_.is_reproducible() || !reduces(call.collective) || selector.verdict_on(choice.algorithm).rounds_once);
}

std::optional<Choice> Planner::choose(const Call& call, Selector& selector, Bytes count_bytes) const {
  std::optional<Choice> best;
  int fewest_breaches = INT32_MAX;
  for (const Candidate& candidate : selector.candidates(count_bytes, {})) {
    const int breaches = breaches_of(call, candidate.choice);
    if (breaches >= fewest_breaches || !can_run(call, selector, candidate.choice)) continue;
    best = candidate.choice;
    fewest_breaches = breaches;
  }
  if (!best && (constraints_.algorithm != nullptr || reduces(call.collective))) {
    const bool must_round_once = roster_.is_reproducible() && reduces(call.collective);
    throw InputError("{} {} at {} ranks",
                     constraints_.algorithm != nullptr ? constraints_.algorithm->name : name_of(call.collective),
                     must_round_once ? "cannot round once, as TUTTI_REPRODUCIBLE asks," : "is too large for a kernel",
                     fabric_.ranks());
  }
  if (!best) return std::nullopt;
  if (fewest_breaches > 0) {
    warn_once(fmt::format("{} is ignored for {}, which cannot run that way here",
                          fewest_breaches > 1 ? "NCCL_ALGO" : "NCCL_PROTO", name_of(call.collective)));
  }
  if (!constraints_.channels) best->channels = std::max(best->channels, min_channels_);
  return best;
}

/// With as many of its channels as the communicator may have.
Choice Planner::choice_in(const tuning::Range& range) const {
  Choice choice = Choice::of(range.choice, Library::tutti);
  const Topology& topology = fabric_.topology();
  choice.channels =
      std::max(min_channels_, channels_for(topology.is_host(), choice.channels, topology.library.max_channels));
  return choice;
}

std::string_view Planner::objection_to(const Call& call, Selector& selector, const Choice& choice) const {
  if (!tutti::objection_to(*choice.algorithm, call.collective, selector.layout()).empty() ||
      !selector.can_run(choice)) {
    return "it cannot run this call here";
  }
  if (!can_run(call, selector, choice)) return "TUTTI_REPRODUCIBLE rules it out";
  return breaches_of(call, choice) > 0 ? "NCCL_ALGO or NCCL_PROTO rules it out" : "";
}

Planner::Plan* Planner::plan(const Call& call) {
  auto& [recent_call, recent] = recent_[hash_of_call(call) % recent_plans];
  if (recent.schedule != nullptr && recent_call == call) return &recent;

  Options& options = options_for(call);
  Selector& selector = options.selector;
  const tuning::Range* range = is_forced_ ? nullptr : tuning_.range_of(call.collective, call.size(fabric_.ranks()));
  std::optional<Choice> choice = range == nullptr ? std::nullopt : std::optional(choice_in(*range));
  const std::string_view objection = choice ? objection_to(call, selector, *choice) : "";
  if (!choice || !objection.empty()) {
    const Bytes typical = typical_size(call.count_bytes());
    auto known = options.choices.find(typical);
    if (known == options.choices.end()) known = options.choices.emplace(typical, choose(call, selector, typical)).first;
    choice = known->second;
  }
  if (!choice) return nullptr;
  recent = {selector.cut(*choice, call.count_bytes()),
            *choice,
            &selector.schedule(choice->algorithm),
            signature_of(call, *choice),
            range,
            objection};
  recent_call = call;
  return &recent;
}

std::string Planner::reason_for(const Plan& plan) const {
  if (is_forced_) return "forced";
  if (plan.range == nullptr)
    return tuning_.has_table() ? "best by the estimate, outside the table's ranges" : "best by the estimate";
  std::string range = fmt::format("the table's range from {} to {} bytes", plan.range->from, plan.range->to);
  if (plan.objection.empty()) return range;
  return fmt::format("best by the estimate; {} has {}, but {}", range, plan.range->choice.text(), plan.objection);
}

Seconds Planner::estimate(const Call& call) {
  const Plan* chosen = plan(call);
  Selector& selector = options_for(call).selector;
  if (chosen == nullptr) return selector.candidates(call.count_bytes(), {}).front().estimate;
  return tutti::estimate(selector.job(selector.plan(chosen->choice, call.count_bytes()), Detail::rough));
}

}  // namespace tutti
