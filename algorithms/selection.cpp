#include "algorithms/selection.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "algorithms/registry.hpp"
#include "models/error.hpp"
#include "models/names.hpp"
#include "models/workload.hpp"

namespace tutti {
namespace {

constexpr Bytes cache_line = 128;
constexpr int widest_sharing = 8;  // Beyond this many peers, shorter slices would cost more than they save.

Bytes divide_up(Bytes value, Bytes divisor) {
  return (value + divisor - 1) / divisor;
}

/// One of `parts` equal pieces: whole 16-byte vectors, or whole cache lines once the padding is negligible.
Bytes piece_of(Bytes bytes, Bytes parts) {
  const Bytes piece = std::max<Bytes>(1, divide_up(bytes, parts));
  const Bytes unit = piece >= 128 * cache_line ? cache_line : 16;
  return divide_up(piece, unit) * unit;
}

std::vector<int> channel_counts(const Constraints& constraints, int max_channels) {
  if (constraints.channels) return {*constraints.channels};
  std::vector<int> counts;
  for (int count = 1; count < max_channels; count *= 2) counts.push_back(count);
  counts.push_back(max_channels);
  return counts;
}

}  // namespace

void Constraints::check_algorithm(Collective collective) const {
  if (algorithm != nullptr && std::ranges::count(algorithm->collectives, collective) == 0) {
    const std::vector<const Algorithm*> applicable = algorithms_for(collective);
    std::vector<std::string_view> names(applicable.size());
    std::ranges::transform(applicable, names.begin(), &Algorithm::name);
    throw InputError("{} does not apply to {}; choose from {}", algorithm->name, name_of(collective),
                     fmt::join(names, ", "));
  }
}

void Constraints::check_channels(int max_channels) const {
  if (channels && (*channels < 1 || *channels > max_channels)) {
    throw InputError("{} channels is not from 1 to the limit of {}", *channels, max_channels);
  }
}

Selector::Selector(const Fabric& fabric, Collective collective, int root, const Constraints& constraints)
    : fabric_(fabric), collective_(collective) {
  const int max_channels = fabric.topology().library.max_channels;
  constraints.check_algorithm(collective);
  constraints.check_channels(max_channels);
  if (root < 0 || root >= fabric.ranks()) throw InputError("root {} is not one of {} ranks", root, fabric.ranks());
  for (const Algorithm* algorithm : algorithms_for(collective)) {
    if (constraints.algorithm != nullptr && constraints.algorithm != algorithm) continue;
    schedules_.try_emplace(algorithm, *algorithm, collective, Layout::of(fabric), root);
    for (const Protocol protocol : every<Protocol>()) {
      if (constraints.protocol.value_or(protocol) != protocol) continue;
      for (const int channels : channel_counts(constraints, max_channels)) {
        choices_.push_back({algorithm, protocol, channels});
      }
    }
  }
}

const TaskGraph& Selector::graph(const Choice& choice, Detail detail) {
  const Schedule& schedule = schedules_.at(choice.algorithm);
  const bool repeats = detail == Detail::folded && choice.channels % schedule.variants() == 0;
  const int channels = repeats ? schedule.variants() : choice.channels;
  const std::tuple key{choice.algorithm, channels, detail};
  if (const auto found = graphs_.find(key); found != graphs_.end()) return found->second;
  return graphs_.emplace(key, build_task_graph(schedule, fabric_, channels, detail)).first->second;
}

Slicing Selector::slice(const Choice& choice, Bytes count_bytes) {
  const TaskGraph& folded = graph(choice, Detail::folded);
  const ProtocolCosts& costs = fabric_.topology().library.of(choice.protocol);
  const Bytes share = costs.window / std::min(folded.widest_send, widest_sharing) / cache_line * cache_line;
  const Bytes longest_slice = std::min(costs.slice, share);

  const bool per_rank = input_is_per_rank(collective_) || output_is_per_rank(collective_);
  const Bytes block_bytes = per_rank ? count_bytes : piece_of(count_bytes, folded.blocks);
  const Bytes slices = std::max<Bytes>(1, divide_up(block_bytes, longest_slice * choice.channels));
  if (slices > INT32_MAX) throw InputError("{} needs too many slices", format_size(count_bytes));
  return {.total_bytes = count_bytes * (per_rank ? folded.blocks : 1),
          .block_bytes = block_bytes,
          .slice_bytes = static_cast<std::uint32_t>(piece_of(block_bytes, slices * choice.channels)),
          .slices = static_cast<std::uint32_t>(slices),
          .channels = static_cast<std::uint32_t>(choice.channels)};
}

Job Selector::job(const Candidate& candidate, Detail detail) {
  return {&graph(candidate.choice, detail), &fabric_.topology().library, candidate.choice.protocol, candidate.slicing};
}

std::vector<Candidate> Selector::candidates(Bytes count_bytes) {
  std::vector<Candidate> ranked;
  for (const Choice& choice : choices_) {
    Candidate& candidate = ranked.emplace_back(Candidate{choice, slice(choice, count_bytes)});
    candidate.estimate = estimate(job(candidate, Detail::folded));
  }
  std::ranges::stable_sort(ranked, {}, &Candidate::estimate);
  return ranked;
}

}  // namespace tutti
