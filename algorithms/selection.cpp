#include "algorithms/selection.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <future>
#include <mutex>
#include <set>

#include "algorithms/registry.hpp"
#include "algorithms/traffic.hpp"
#include "models/names.hpp"
#include "models/workload.hpp"

namespace tutti {
namespace {

constexpr Bytes cache_line = 128;
constexpr int large_job = 256;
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

void Constraints::check_algorithm(Collective collective, const Layout& layout) const {
  const std::string objection = algorithm == nullptr ? "" : objection_to(*algorithm, collective, layout);
  if (objection.empty()) return;
  const std::vector<const Algorithm*> applicable = algorithms_for(collective, layout);
  std::vector<std::string_view> names(applicable.size());
  std::ranges::transform(applicable, names.begin(), &Algorithm::name);
  throw InputError("{} {}; choose from {}", algorithm->name, objection, fmt::join(names, ", "));
}

void Constraints::check_channels(int max_channels) const {
  if (channels && (*channels < 1 || *channels > max_channels)) {
    throw InputError("{} channels is not from 1 to the limit of {}", *channels, max_channels);
  }
}

Selector::Selector(const Fabric& fabric, Collective collective, int root, const Constraints& constraints)
    : fabric_(fabric), collective_(collective) {
  const int max_channels = fabric.topology().library.max_channels;
  const Layout layout = Layout::of(fabric);
  constraints.check_algorithm(collective, layout);
  constraints.check_channels(max_channels);
  if (root < 0 || root >= fabric.ranks()) throw InputError("root {} is not one of {} ranks", root, fabric.ranks());
  const bool forced = constraints.algorithm != nullptr;
  for (const Algorithm* algorithm : forced ? std::vector{constraints.algorithm} : algorithms_for(collective, layout)) {
    const Schedule& schedule = schedules_.try_emplace(algorithm, *algorithm, collective, layout, root).first->second;
    for (const Protocol protocol : every<Protocol>()) {
      if (constraints.protocol.value_or(protocol) != protocol) continue;
      for (const int channels : channel_counts(constraints, schedule, max_channels)) {
        choices_.push_back({algorithm, protocol, channels});
      }
    }
  }
}

Selector::GraphKey Selector::key_of(const Choice& choice, Detail detail) const {
  const int variants = schedule(choice.algorithm).variants();
  const bool can_be_rough = fabric_.ranks() > 2 * large_job && choice.algorithm->kind_of != nullptr;
  if (detail == Detail::rough && !can_be_rough) detail = Detail::folded;
  const bool repeats = detail != Detail::exact && choice.channels % variants == 0;
  return {choice.algorithm, repeats ? variants : choice.channels, detail};
}

const TaskGraph& Selector::graph(const Choice& choice, Detail detail) {
  const GraphKey key = key_of(choice, detail);
  if (const auto found = graphs_.find(key); found != graphs_.end()) return found->second;
  return graphs_.emplace(key, build_task_graph(schedule(choice.algorithm), fabric_, std::get<int>(key), detail))
      .first->second;
}

void Selector::prepare_all(const Progress& progress) {
  std::set<GraphKey> missing;
  for (const Choice& choice : choices_) missing.insert(key_of(choice, Detail::rough));
  std::erase_if(missing, [&](const GraphKey& key) { return graphs_.contains(key); });
  const std::size_t total = missing.size();
  std::size_t done = 0;
  std::mutex mutex;
  const auto work = [&] {
    for (std::unique_lock lock(mutex); !missing.empty();) {
      const auto [algorithm, channels, detail] = missing.extract(std::prev(missing.end())).value();
      lock.unlock();
      try {
        TaskGraph built = build_task_graph(schedule(algorithm), fabric_, channels, detail);
        lock.lock();
        graphs_[{algorithm, channels, detail}] = std::move(built);
      } catch (const TooLarge&) {  // candidates() meets it again, at no cost.
        lock.lock();
      }
      if (progress) progress("schedules", ++done, total);
    }
  };
  std::future<void> other = std::async(std::launch::async, work);  // Two at a time, to bound the memory.
  work();
  other.get();
}

Slicing Selector::slice(const Choice& choice, Bytes count_bytes) {
  const TaskGraph& folded = graph(choice, Detail::rough);
  const ProtocolCosts& costs = fabric_.topology().library.of(choice.protocol);
  Bytes room = std::min(costs.slice, costs.window / std::min(folded.widest_send, widest_sharing)) / folded.most_parts;
  if (folded.uses_scratch) room = std::min(room, costs.slice * scratch_slices / folded.blocks);
  const Bytes frame = frame_of(choice.protocol).payload;
  const Bytes longest_slice = std::max(frame, room / frame * frame);

  const bool per_rank = has_block_per_rank(collective_);
  const Bytes block_bytes = per_rank ? count_bytes : piece_of(count_bytes, folded.blocks);
  const Bytes slices = std::max<Bytes>(1, divide_up(block_bytes, longest_slice * choice.channels));
  if (slices > INT32_MAX) throw InputError("{} needs too many slices", format_size(count_bytes));
  return {.total_bytes = count_bytes * (per_rank ? folded.blocks : 1),
          .block_bytes = block_bytes,
          .slice_bytes =
              static_cast<std::uint32_t>(std::min(longest_slice, piece_of(block_bytes, slices * choice.channels))),
          .slices = static_cast<std::uint32_t>(slices),
          .channels = static_cast<std::uint32_t>(choice.channels)};
}

Job Selector::job(const Candidate& candidate, Detail detail) {
  return {&graph(candidate.choice, detail), &fabric_.topology().library, candidate.choice.protocol, candidate.slicing};
}

std::vector<Candidate> Selector::candidates(Bytes count_bytes, Seconds good_enough) {
  std::vector<Candidate> ranked;
  bool satisfied = false;
  for (const Choice& choice : choices_) {
    if (satisfied && choice.algorithm != ranked.back().choice.algorithm) break;
    try {
      Candidate candidate{choice, slice(choice, count_bytes)};
      candidate.estimate = estimate(job(candidate, Detail::rough));
      satisfied = satisfied || candidate.estimate < good_enough;
      ranked.push_back(candidate);
    } catch (const TooLarge& error) {
      omissions_[choice.algorithm] = error.what();
    }
  }
  if (ranked.empty()) throw InputError("{}", omissions_.begin()->second);
  std::ranges::stable_sort(ranked, {}, &Candidate::estimate);
  return ranked;
}

}  // namespace tutti
