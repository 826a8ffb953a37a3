#include "algorithms/chooser.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <future>
#include <mutex>
#include <set>

#include "algorithms/crews.hpp"
#include "algorithms/direct_graph.hpp"
#include "algorithms/kernel_shapes.hpp"
#include "algorithms/registry.hpp"
#include "algorithms/traffic.hpp"

namespace tutti {
namespace {

constexpr Bytes cache_line = 128;

/// One of `parts` equal pieces: whole 16-byte vectors, or whole cache lines once the padding is negligible.
Bytes piece_of(Bytes bytes, Bytes parts) {
  const Bytes piece = std::max<Bytes>(1, divide_up(bytes, parts));
  const Bytes unit = piece >= 128 * cache_line ? cache_line : 16;
  return divide_up(piece, unit) * unit;
}

}  // namespace

Choice Choice::of(const tuning::Recipe& recipe, Library library) {
  return {&find_algorithm(recipe.algorithm, library), recipe.protocol, recipe.channels, recipe.chunk};
}

Constraints Constraints::of(const Choice& choice) {
  return {choice.algorithm, choice.protocol, choice.channels > 0 ? std::optional(choice.channels) : std::nullopt,
          choice.chunk};
}

void Constraints::check_algorithm(Collective collective, const Layout& layout) const {
  const std::string objection = algorithm == nullptr ? "" : objection_to(*algorithm, collective, layout);
  if (objection.empty()) return;
  const std::vector<const Algorithm*> applicable = algorithms_for(collective, layout);
  std::vector<std::string_view> names(applicable.size());
  std::ranges::transform(applicable, names.begin(), &Algorithm::name);
  throw InputError("{} {}; choose from {}", algorithm->name, objection, fmt::join(names, ", "));
}

void Constraints::check_sizes(int max_channels) const {
  if (chunk > 0 && (chunk < shortest_chunk || chunk > longest_chunk)) {
    throw InputError("a chunk of {} is not from {} to {}", format_size(chunk), format_size(shortest_chunk),
                     format_size(longest_chunk));
  }
  if (channels && (*channels < 1 || *channels > max_channels)) {
    throw InputError("{} channels is not from 1 to the limit of {}", *channels, max_channels);
  }
}

Chooser::Chooser(const Fabric& fabric, const Call& call, const LibraryCosts& costs, Layout layout)
    : fabric_(fabric), call_(call), costs_(costs), layout_(std::move(layout)) {
  if (call.root < 0 || call.root >= fabric.ranks()) {
    throw InputError("root {} is not one of {} ranks", call.root, fabric.ranks());
  }
}

const Schedule& Chooser::schedule(const Algorithm* algorithm) {
  return schedules_.try_emplace(algorithm, *algorithm, call_.collective, layout_, call_.root).first->second;
}

const DirectForm* Chooser::direct_form(const Algorithm* algorithm) {
  if (fabric_.ranks() > static_cast<int>(kernels::max_peers)) return nullptr;
  const auto [entry, is_new] = direct_forms_.try_emplace(algorithm);
  std::optional<DirectForm>& form = entry->second;
  if (is_new) form = tutti::direct_form(schedule(algorithm), kernels::max_wave_ports);
  return form ? &*form : nullptr;
}

Chooser::GraphKey Chooser::key_of(const Choice& choice, Detail detail, bool direct) {
  const int variants = schedule(choice.algorithm).variants();
  const bool can_be_rough = fabric_.ranks() > 2 * large_job && choice.algorithm->kind_of != nullptr;
  if (detail == Detail::rough && !can_be_rough) detail = Detail::folded;
  const bool repeats = detail != Detail::exact && choice.channels % variants == 0;
  return {choice.algorithm, repeats ? variants : choice.channels, detail, direct};
}

TaskGraph Chooser::build(const GraphKey& key) const {
  const auto [algorithm, channels, detail, direct] = key;
  TaskGraph built = build_task_graph(schedules_.at(algorithm), fabric_, channels, detail);
  if (costs_.library != Library::tutti) split_crews(built);
  if (const auto form = direct_forms_.find(algorithm); direct && form->second) go_direct(built, *form->second);
  return built;
}

const TaskGraph& Chooser::graph(const Choice& choice, Detail detail, bool direct) {
  const GraphKey key = key_of(choice, detail, direct);
  if (const auto found = graphs_.find(key); found != graphs_.end()) return found->second;
  return graphs_.emplace(key, build(key)).first->second;
}

void Chooser::prepare(const std::vector<Choice>& choices, const Progress& progress) {
  std::set<GraphKey> missing;
  for (const Choice& choice : choices) missing.insert(key_of(choice, Detail::rough, false));
  std::erase_if(missing, [&](const GraphKey& key) { return graphs_.contains(key); });
  const std::size_t total = missing.size();
  std::size_t done = 0;
  std::mutex mutex;
  const auto work = [&] {
    for (std::unique_lock lock(mutex); !missing.empty();) {
      const GraphKey key = missing.extract(std::prev(missing.end())).value();
      lock.unlock();
      try {
        TaskGraph built = build(key);
        lock.lock();
        graphs_[key] = std::move(built);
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

Slicing Chooser::slice_evenly(const Choice& choice, Bytes count_bytes, Bytes longest_slice) {
  const int blocks = schedule(choice.algorithm).blocks();
  const bool per_rank = has_block_per_rank(call_.collective);
  const Bytes block_bytes = per_rank ? count_bytes : piece_of(count_bytes, blocks);
  const Bytes slices = std::max<Bytes>(1, divide_up(block_bytes, longest_slice * choice.channels));
  if (slices > INT32_MAX) throw InputError("{} needs too many slices", format_size(count_bytes));
  return {.total_bytes = count_bytes * (per_rank ? blocks : 1),
          .block_bytes = block_bytes,
          .slice_bytes =
              static_cast<std::uint32_t>(std::min(longest_slice, piece_of(block_bytes, slices * choice.channels))),
          .slices = static_cast<std::uint32_t>(slices),
          .channels = static_cast<std::uint32_t>(choice.channels)};
}

Job Chooser::job(const Candidate& candidate, Detail detail) {
  const Choice run{candidate.choice.algorithm, candidate.choice.protocol, static_cast<int>(candidate.slicing.channels)};
  return {&graph(run, detail, candidate.style.kernel == Kernel::direct), &costs_, candidate.choice.protocol,
          candidate.slicing, candidate.style};
}

}  // namespace tutti
