#include "algorithms/selection.hpp"

#include <algorithm>
#include <bit>
#include <set>
#include <utility>

#include "algorithms/kernel_shapes.hpp"
#include "algorithms/registry.hpp"
#include "algorithms/runtime_limits.hpp"
#include "algorithms/traffic.hpp"
#include "models/error.hpp"
#include "models/names.hpp"

namespace tutti {
namespace {

constexpr int widest_sharing = 8;  // Beyond this many peers, shorter slices would cost more than they save.
/// A direct call makes a rank that only sends wait for the others, which a short message does not repay.
constexpr Bytes longest_staged_call = 28 << 10;
constexpr Bytes longest_direct_slice = 128 << 10;  // Channels that stay near each other are a little faster.
/// How full the cache may be with a call's buffers. In between, some of them stay in it.
constexpr double all_hits = 0.64;
constexpr double all_misses = 1.1;
constexpr double threads_at_once = 256;  // A lone hop with fewer in a block is no faster.
constexpr std::uint32_t usual_warp_width = 32;

/// The runtime has fitted its own.
LibraryCosts costs_for(const Fabric& fabric) {
  const LibraryCosts& costs = fabric.topology().library;
  return costs.ring_units > 0 ? costs : fit_to(DeviceShare::of(fabric), costs);
}

/// Powers of two, the limit, and the most that give every variant equally many. In a large job each count that leaves
/// out variants would cost a graph of its own, and such a job has no use for so few.
std::vector<int> channel_counts(const Constraints& constraints, const Schedule& schedule, int max_channels) {
  if (constraints.channels) return {*constraints.channels};
  const int variants = schedule.variants();
  std::set<int> counts = {max_channels, max_channels < variants ? max_channels : max_channels / variants * variants};
  for (int count = 1; count < max_channels; count *= 2) counts.insert(count);
  if (schedule.ranks() > large_job) {
    std::erase_if(counts,
                  [&](int count) { return count % variants != 0 && (count < max_channels || count > variants); });
  }
  return {counts.begin(), counts.end()};
}

}  // namespace

Bytes typical_size(Bytes count_bytes) {
  const Bytes step = std::max<Bytes>(16, std::bit_floor(count_bytes) / 4);
  return divide_up(count_bytes, step) * step;
}

Selector::Selector(const Fabric& fabric, const Call& call, const Constraints& constraints, bool direct)
    : Chooser(fabric, call, costs_for(fabric), Layout::of(fabric, call)),
      sharers_(DeviceShare::of(fabric).sharers),
      direct_(direct && layout().domains() == 1) {
  constraints.check_algorithm(call.collective, layout());
  constraints.check_sizes(costs().max_channels);
  const int most_channels = channels_for(fabric.topology().is_host(), 0, costs().max_channels);
  const bool forced = constraints.algorithm != nullptr;
  for (const Algorithm* algorithm :
       forced ? std::vector{constraints.algorithm} : algorithms_for(call.collective, layout())) {
    for (const Protocol protocol : every<Protocol>()) {
      if (constraints.protocol.value_or(protocol) != protocol) continue;
      for (const int channels : channel_counts(constraints, schedule(algorithm), most_channels)) {
        choices_.push_back({algorithm, protocol, channels, constraints.chunk});
      }
    }
  }
}

const Verdict& Selector::verdict_on(const Algorithm* algorithm) {
  if (const auto found = verdicts_.find(algorithm); found != verdicts_.end()) return found->second;
  return verdicts_[algorithm] = judge(schedule(algorithm));
}

std::uint32_t Selector::phase_units() const {
  return kernels::longest_phase_of(costs().ring_units);
}

bool Selector::can_run(const Choice& choice) {
  if (!runtime_objection(fabric(), choice.protocol, choice.algorithm).empty()) return false;
  const Verdict& verdict = verdict_on(choice.algorithm);
  return verdict.fits_a_kernel &&
         (choice.protocol == Protocol::simple || verdict.parts * kernels::frame_units <= phase_units());
}

std::vector<Choice> Selector::tunable_choices() {
  std::vector<Choice> runnable = choices_;
  std::erase_if(runnable, [&](const Choice& choice) { return !can_run(choice); });
  return runnable;
}

Slicing Selector::fit_fifos(const Choice& choice, Bytes count_bytes) {
  const TaskGraph& folded = graph(choice, Detail::rough);
  const ProtocolCosts& sizes = costs().of(choice.protocol);
  const bool only_in_a_switch =
      choice.algorithm->needs != Needs::nothing && choice.protocol == Protocol::simple && !folded.uses_scratch;
  Bytes room = std::min(only_in_a_switch ? costs().switch_slice : sizes.slice,
                        sizes.window / std::min(folded.widest_send, widest_sharing)) /
               folded.most_parts;
  if (folded.uses_scratch) room = std::min(room, sizes.slice * scratch_slices / folded.blocks);
  if (choice.chunk > 0) room = std::min(room, choice.chunk);
  const Bytes frame = frame_of(choice.protocol).payload;
  return slice_evenly(choice, count_bytes, std::max(frame, room / frame * frame));
}

void Selector::fit_rings(const Choice& choice, Bytes count_bytes, Cut& cut) {
  const Frame frame = frame_of(choice.protocol);
  const Verdict& verdict = verdict_on(choice.algorithm);
  const Bytes longest = phase_units() / kernels::frame_units / verdict.parts * frame.payload;
  if (cut.slicing.slice_bytes > longest) cut.slicing = slice_evenly(choice, count_bytes, longest);
  if (Bytes{cut.slicing.slices} * cut.slicing.channels > INT32_MAX) {
    throw InputError("{} needs too many slices", format_size(count_bytes));
  }
  cut.part_units = frame.wire_bytes(cut.slicing.slice_bytes) / frame.wire * kernels::frame_units;
  cut.piece_units = static_cast<std::uint32_t>(cut.part_units * verdict.parts);
  cut.hops = verdict.hops && choice.protocol == Protocol::ll && cut.slicing.pieces() * cut.piece_units <= phase_units();
}

Selector::Cut Selector::cut(const Choice& choice, Bytes count_bytes) {
  Cut cut{fit_fifos(choice, count_bytes)};
  if (choice.protocol != Protocol::simple) {
    if (can_run(choice)) fit_rings(choice, count_bytes, cut);
  } else if (direct_ && count_bytes > longest_staged_call) {
    cut.direct = direct_form(choice.algorithm);
    cut.direct_slicing =
        slice_evenly(choice, count_bytes, choice.chunk > 0 ? choice.chunk / 128 * 128 : longest_direct_slice);
  }
  return cut;
}

Candidate Selector::pick_kernel(const Choice& choice, Bytes count_bytes) {
  const Cut given = cut(choice, count_bytes);
  Candidate candidate{choice, given.slicing, Style::of(choice.protocol)};
  Style& style = candidate.style;
  if (given.direct != nullptr) {
    style.kernel = Kernel::direct;
    candidate.slicing = given.direct_slicing;
    style.direct_steps = static_cast<int>(std::exchange(candidate.slicing.slices, 1));
  }
  if (given.piece_units == 0 || count_bytes == 0) return candidate;

  const Bytes pieces = given.slicing.pieces();
  const Bytes phase_pieces = phase_units() / given.piece_units;
  style.phases = static_cast<int>(divide_up(pieces, phase_pieces));
  if (schedule(choice.algorithm).variants() == 1) {  // Or else the channels also decide each piece's program.
    const Bytes blocks = std::min({static_cast<Bytes>(choice.channels), pieces, phase_pieces});
    candidate.slicing.channels = static_cast<std::uint32_t>(blocks);
    candidate.slicing.slices = static_cast<std::uint32_t>(divide_up(pieces, blocks));
  }
  const auto ranks = static_cast<std::uint32_t>(layout().ranks());
  const bool on_host = fabric().topology().is_host();
  if (!given.hops || (!on_host && ranks > kernels::max_lone_hop_ranks)) return candidate;

  // A hop takes the thread blocks that suit it, whatever its channels.
  const auto most_blocks = static_cast<Bytes>(on_host ? 1 : costs().max_channels);
  const bool is_lone =
      !on_host && pieces <= most_blocks && kernels::fits_a_lone_hop(ranks, given.part_units, usual_warp_width);
  style.kernel = is_lone ? Kernel::lone_hop : Kernel::hop_group;
  if (is_lone) {
    style.calls_overlap = has_root(call().collective);
    style.crew_shares.fill(std::min(1.0, ranks * given.part_units / threads_at_once));
  }
  const Bytes at_once = Bytes{kernels::hop_warps_at_once} * usual_warp_width;
  Choice run = choice;
  run.channels =
      static_cast<int>(is_lone ? pieces : std::min(most_blocks, divide_up(pieces * given.part_units, at_once)));
  candidate.slicing = slice_evenly(run, count_bytes, longest_chunk);
  return candidate;
}

// Calls are timed as benchmarks make them, one after another on the same buffers, which may stay in the cache.
Candidate Selector::plan(const Choice& choice, Bytes count_bytes) {
  Choice run = choice;
  run.channels = channels_for(fabric().topology().is_host(), choice.channels, costs().max_channels);
  Candidate candidate = pick_kernel(run, count_bytes);
  candidate.style.sharers = sharers_;
  const Job::Accesses accesses = job(candidate, Detail::rough).accesses();
  candidate.style.stored = accesses.stored;
  const DeviceSpec& device = fabric().topology().device;
  if (!device.cache || !device.cache_bandwidth || count_bytes == 0) return candidate;

  const Call bytes{call().collective, DataType::u8, call().op, call().root, count_bytes};
  const int ranks = layout().ranks();
  const auto buffers =
      static_cast<double>(bytes.input_bytes(ranks) * (root_alone_reads(bytes.collective) ? 1 : ranks) +
                          bytes.output_bytes(ranks) * (root_alone_writes(bytes.collective) ? 1 : ranks));
  const double fill = buffers * sharers_ / ranks / static_cast<double>(*device.cache);
  const double misses = std::clamp((fill - all_hits) / (all_misses - all_hits), 0.0, 1.0);
  candidate.style.missed = misses == 0 ? 0 : std::min(1.0, misses * buffers / accesses.bytes);
  return candidate;
}

std::vector<Candidate> Selector::candidates(Bytes count_bytes, Seconds good_enough) {
  std::vector<Candidate> ranked;
  bool satisfied = false;
  for (const Choice& choice : choices_) {
    if (satisfied && choice.algorithm != ranked.back().choice.algorithm) break;
    try {
      Candidate candidate = plan(choice, count_bytes);
      candidate.estimate = estimate(job(candidate, Detail::rough));
      satisfied = satisfied || candidate.estimate < good_enough;
      ranked.push_back(candidate);
    } catch (const TooLarge& error) {
      omit(choice.algorithm, error.what());
    }
  }
  if (ranked.empty()) throw InputError("{}", omissions().begin()->second);
  std::ranges::stable_sort(ranked, {}, &Candidate::estimate);
  return ranked;
}

}  // namespace tutti
