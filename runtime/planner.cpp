#include "runtime/planner.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "models/error.hpp"
#include "models/hash.hpp"
#include "models/names.hpp"
#include "runtime/error.hpp"
#include "runtime/log.hpp"

namespace tutti {
namespace {

constexpr std::size_t recent_plans = 128;
/// A direct call makes a rank that only sends wait for the others, which a short message does not repay.
constexpr Bytes shortest_direct_call = 32 << 10;
/// The costs of LL are those of a kernels::LoneHop. Anything else takes this much longer on a GPU.
constexpr double cost_of_a_program = 2.5;
constexpr Bytes longest_direct_slice = 128 << 10;  // Channels that stay near each other are a little faster.

std::uint64_t hash_of_call(const Call& call) {
  return hash_of(call.collective, call.count, call.type, call.op, call.root);
}

std::uint32_t signature_of(const Call& call, const Choice& choice) {
  return static_cast<std::uint32_t>(
      hash_of(hash_of_call(call), hash_of_text(choice.algorithm->name), choice.channels, choice.chunk));
}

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

Planner::Planner(Fabric fabric, const Roster& roster, Transport slowest, std::uint32_t phase_units,
                 Backend::Limits limits)
    : fabric_(std::move(fabric)), roster_(roster), slowest_(slowest), phase_units_(phase_units), limits_(limits) {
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
  return options_.try_emplace({call.collective, call.root, in_switch}, fabric_, call, constraints_).first->second;
}

const DirectForm* Planner::direct_form_of(Options& options, const Algorithm* algorithm) const {
  const auto [entry, is_new] = options.direct_forms.try_emplace(algorithm);
  std::optional<DirectForm>& form = entry->second;
  if (is_new) form = direct_form(options.selector.schedule(algorithm), roster_.rank(), kernels::max_wave_ports);
  return form ? &*form : nullptr;
}

bool Planner::can_run(const Call& call, Options& options, const Choice& choice) const {
  if (!objection_to(choice.protocol, choice.algorithm).empty()) return false;
  const Verdict verdict = verdict_on(choice.algorithm, options.selector, options.verdicts);
  return verdict.fits_a_kernel && (verdict.rounds_once || !roster_.is_reproducible() || !reduces(call.collective)) &&
         (choice.protocol == Protocol::simple || verdict.parts * kernels::frame_units <= phase_units_);
}

Planner::Plan Planner::plan_for(Options& options, const Way& way, Bytes count_bytes) const {
  Selector& selector = options.selector;
  const Choice& choice = way.choice;
  Plan plan{selector.plan(choice, count_bytes), &selector.schedule(choice.algorithm)};
  if (way.is_direct) {
    plan.direct = direct_form_of(options, choice.algorithm);
    plan.direct_slicing =
        selector.slice_evenly(choice, count_bytes, choice.chunk > 0 ? choice.chunk : longest_direct_slice);
  }
  if (choice.protocol == Protocol::simple) return plan;

  const Frame frame = frame_of(choice.protocol);
  const Verdict verdict = verdict_on(choice.algorithm, selector, options.verdicts);
  const Bytes parts = verdict.parts;
  const Bytes longest = phase_units_ / kernels::frame_units / parts * frame.payload;
  Slicing& slicing = plan.candidate.slicing;
  if (slicing.slice_bytes > longest) slicing = selector.slice_evenly(choice, count_bytes, longest);
  if (Bytes{slicing.slices} * slicing.channels > INT32_MAX) {
    throw InputError("{} needs too many slices", format_size(count_bytes));
  }
  plan.part_units = frame.wire_bytes(slicing.slice_bytes) / frame.wire * kernels::frame_units;
  plan.piece_units = static_cast<std::uint32_t>(plan.part_units * parts);
  plan.hops = verdict.hops && choice.protocol == Protocol::ll && slicing.pieces() * plan.piece_units <= phase_units_;
  return plan;
}

// Phases do not overlap, so each further one costs about as much as a launch.
Seconds Planner::time_of(Selector& selector, const Plan& plan, Seconds staged) const {
  const LibraryCosts& costs = fabric_.topology().library;
  if (plan.direct != nullptr) return plan.direct->estimate(selector.job(plan.candidate, Detail::rough));
  const bool is_lone_hop =
      plan.hops && plan.candidate.slicing.slices == 1 && limits_.fit_a_lone_hop(fabric_.ranks(), plan.part_units);
  if (plan.piece_units == 0 || is_lone_hop) return staged;
  if (roster_.kind() != BackendKind::host)
    staged = costs.launch_latency + (staged - costs.launch_latency) * cost_of_a_program;
  const Bytes phases = divide_up(plan.candidate.slicing.pieces(), phase_units_ / plan.piece_units);
  return staged + static_cast<double>(phases - 1) * costs.launch_latency;
}

std::optional<Planner::Way> Planner::choose(const Call& call, Options& options, Bytes count_bytes) const {
  const bool must_round_once = roster_.is_reproducible() && reduces(call.collective);
  const AllowedChoices& allowed = roster_.allowed();
  std::optional<Way> best;
  int fewest_breaches = INT32_MAX;
  Seconds shortest{};
  for (const Candidate& candidate : options.selector.candidates(count_bytes, {})) {
    const Choice& choice = candidate.choice;
    const int breaches =
        (constraints_.algorithm != nullptr || allowed.allows(call.collective, *choice.algorithm) ? 0 : 2) +
        (allowed.allows(call.collective, choice.protocol) ? 0 : 1);
    // Judging a large schedule is slow, so only a choice that may win is judged.
    const bool may_go_direct =
        allows_direct_ && count_bytes >= shortest_direct_call && choice.protocol == Protocol::simple;
    const bool may_win =
        breaches < fewest_breaches || (breaches == fewest_breaches && (may_go_direct || candidate.estimate < shortest));
    if (!may_win || !can_run(call, options, choice)) continue;
    const Way way{choice, may_go_direct && direct_form_of(options, choice.algorithm) != nullptr};
    const Seconds time = time_of(options.selector, plan_for(options, way, count_bytes), candidate.estimate);
    if (breaches == fewest_breaches && time >= shortest) continue;
    best = way;
    fewest_breaches = breaches;
    shortest = time;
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
  if (!constraints_.channels) best->choice.channels = std::max(best->choice.channels, min_channels_);
  return best;
}

Planner::Plan* Planner::plan(const Call& call) {
  auto& [recent_call, recent] = recent_[hash_of_call(call) % recent_plans];
  if (recent.schedule != nullptr && recent_call == call) return &recent;

  Options& options = options_for(call);
  const Bytes typical = typical_size(call.count_bytes());
  auto known = options.ways.find(typical);
  if (known == options.ways.end()) known = options.ways.emplace(typical, choose(call, options, typical)).first;
  const std::optional<Way>& way = known->second;
  if (!way) return nullptr;
  recent = plan_for(options, *way, call.count_bytes());
  recent.signature = signature_of(call, way->choice);
  recent_call = call;
  return &recent;
}

Seconds Planner::estimate(const Call& call) {
  const Plan* chosen = plan(call);
  Selector& selector = options_for(call).selector;
  if (chosen == nullptr) return selector.candidates(call.count_bytes(), {}).front().estimate;
  return time_of(selector, *chosen, tutti::estimate(selector.job(chosen->candidate, Detail::rough)));
}

}  // namespace tutti
