#include "algorithms/selection.hpp"

#include <algorithm>
#include <set>

#include "algorithms/registry.hpp"
#include "algorithms/traffic.hpp"
#include "models/names.hpp"

namespace tutti {
namespace {

constexpr int widest_sharing = 8;  // Beyond this many peers, shorter slices would cost more than they save.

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

Selector::Selector(const Fabric& fabric, const Call& call, const Constraints& constraints)
    : Chooser(fabric, call, Library::tutti, Layout::of(fabric, call)) {
  constraints.check_algorithm(call.collective, layout());
  constraints.check_channels(costs().max_channels);
  const bool forced = constraints.algorithm != nullptr;
  for (const Algorithm* algorithm :
       forced ? std::vector{constraints.algorithm} : algorithms_for(call.collective, layout())) {
    for (const Protocol protocol : every<Protocol>()) {
      if (constraints.protocol.value_or(protocol) != protocol) continue;
      for (const int channels : channel_counts(constraints, schedule(algorithm), costs().max_channels)) {
        choices_.push_back({algorithm, protocol, channels, constraints.chunk});
      }
    }
  }
}

Candidate Selector::plan(const Choice& choice, Bytes count_bytes) {
  const TaskGraph& folded = graph(choice, Detail::rough);
  const ProtocolCosts& sizes = costs().of(choice.protocol);
  Bytes room = std::min(sizes.slice, sizes.window / std::min(folded.widest_send, widest_sharing)) / folded.most_parts;
  if (folded.uses_scratch) room = std::min(room, sizes.slice * scratch_slices / folded.blocks);
  if (choice.chunk > 0) room = std::min(room, choice.chunk);
  const Bytes frame = frame_of(choice.protocol).payload;
  return {choice, slice_evenly(choice, count_bytes, std::max(frame, room / frame * frame)), Style::of(choice.protocol)};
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
