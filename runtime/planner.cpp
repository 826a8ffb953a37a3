#include "runtime/planner.hpp"

#include <algorithm>
#include <bit>

#include "models/error.hpp"
#include "models/names.hpp"
#include "runtime/error.hpp"
#include "runtime/log.hpp"

namespace tutti {
namespace {

/// Ranking the choices takes far longer than a small call, so sizes share one in four steps to each doubling.
Bytes typical_size(Bytes bytes) {
  const Bytes step = std::max<Bytes>(16, std::bit_floor(bytes) / 4);
  return (bytes + step - 1) / step * step;
}

Verdict verdict_on(const Algorithm* algorithm, Selector& selector, std::map<const Algorithm*, Verdict>& known) {
  if (const auto found = known.find(algorithm); found != known.end()) return found->second;
  return known[algorithm] = judge(selector.schedule(algorithm));
}

}  // namespace

Planner::Planner(Fabric fabric, const Roster& roster, Transport slowest)
    : fabric_(std::move(fabric)), roster_(roster), slowest_(slowest) {
  for (const Member& member : roster.members()) min_channels_ = std::max(min_channels_, member.min_channels);
  min_channels_ = std::min(min_channels_, fabric_.topology().library.max_channels);
  force({});
}

std::string_view Planner::objection_to(Protocol protocol, const Algorithm* algorithm) const {
  if (protocol != Protocol::simple && algorithm != nullptr && algorithm->needs != Needs::nothing) return "in a switch";
  if (protocol != Protocol::simple && slowest_ == Transport::network) return "over the network";
  // PCIe may split the 128 bytes that LL128 needs whole, and the runtime cannot tell it from NVLink.
  const bool on_one_gpu = std::ranges::count(fabric_.seats(), 0, &Seat::gpu) == fabric_.ranks();
  return protocol == Protocol::ll128 && !on_one_gpu ? "between separate GPUs" : "";
}

void Planner::force(const Constraints& constraints) {
  constraints.check_channels(fabric_.topology().library.max_channels);
  if (constraints.protocol && !objection_to(*constraints.protocol, constraints.algorithm).empty()) {
    throw InputError("{} cannot run {}", name_of(*constraints.protocol),
                     objection_to(*constraints.protocol, constraints.algorithm));
  }
  constraints_ = constraints;
  if (roster_.kind() == BackendKind::host && !constraints.channels) constraints_.channels = 1;  // It runs them in turn.
  if (slowest_ == Transport::network) constraints_.protocol = Protocol::simple;
  options_.clear();
}

Planner::Options& Planner::options_for(const Call& call) {
  const bool in_switch = fabric_.can_reduce_in(Reducer::nvswitch) && switches_reduce(call.type, call.op);
  return options_.try_emplace({call.collective, call.root, in_switch}, fabric_, call, constraints_).first->second;
}

std::optional<Choice> Planner::choose(const Call& call, Options& options, Bytes count_bytes) const {
  const bool must_round_once = roster_.is_reproducible() && reduces(call.collective);
  const AllowedChoices& allowed = roster_.allowed();
  std::optional<Choice> best;
  int fewest_breaches = INT32_MAX;
  for (const Candidate& candidate : options.selector.candidates(count_bytes, {})) {
    const Choice& choice = candidate.choice;
    const int breaches =
        (constraints_.algorithm != nullptr || allowed.allows(call.collective, *choice.algorithm) ? 0 : 2) +
        (allowed.allows(call.collective, choice.protocol) ? 0 : 1);
    if (breaches >= fewest_breaches || !objection_to(choice.protocol, choice.algorithm).empty()) continue;
    const Verdict verdict = verdict_on(choice.algorithm, options.selector, options.verdicts);
    if (!verdict.fits_a_kernel || (must_round_once && !verdict.rounds_once)) continue;
    best = choice;
    fewest_breaches = breaches;
  }
  if (!best && (constraints_.algorithm != nullptr || reduces(call.collective))) {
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

std::optional<Planner::Plan> Planner::plan(const Call& call) {
  Options& options = options_for(call);
  const Bytes typical = typical_size(call.count_bytes());
  auto known = options.choices.find(typical);
  if (known == options.choices.end()) known = options.choices.emplace(typical, choose(call, options, typical)).first;
  const std::optional<Choice>& choice = known->second;
  if (!choice) return std::nullopt;
  return Plan{options.selector.plan(*choice, call.count_bytes()), &options.selector.schedule(choice->algorithm)};
}

Seconds Planner::estimate(const Call& call) {
  const std::optional<Plan> chosen = plan(call);
  Selector& selector = options_for(call).selector;
  if (!chosen) return selector.candidates(call.count_bytes(), {}).front().estimate;
  return tutti::estimate(selector.job(chosen->candidate, Detail::rough));
}

}  // namespace tutti
