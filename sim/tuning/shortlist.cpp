#include "sim/tuning/shortlist.hpp"

#include <algorithm>
#include <bit>

namespace tutti::tuning {
namespace {

/// The estimate errs most on pipelines of a few slices, and alike for the channel counts of one algorithm.
constexpr double family_margin = 0.5;
constexpr double channels_margin = 0.1;
constexpr double least_gain_of_a_chunk = 0.02;
constexpr int most_families = 4;
constexpr int most_channel_counts = 3;
constexpr std::size_t chunked_families = 2;

struct Estimated {
  Choice choice;
  Seconds time;
};

bool are_kin(const Choice& a, const Choice& b) {
  return a.algorithm == b.algorithm && a.protocol == b.protocol;
}

std::optional<Choice> with_a_better_chunk(const Timings& timings, const Estimated& plain, Bytes size) {
  const Bytes usual = std::bit_ceil<Bytes>(timings.job(plain.choice, size, Detail::rough).slicing.slice_bytes);
  Estimated best{plain.choice, plain.time * (1 - least_gain_of_a_chunk)};
  for (Bytes chunk = std::min(4 * usual, longest_chunk); chunk >= std::max(usual / 16, shortest_chunk); chunk /= 2) {
    Choice choice = plain.choice;
    choice.chunk = chunk;
    if (const Seconds time = timings.estimate(choice, size); time < best.time) best = {choice, time};
  }
  return best.choice.chunk > 0 ? std::optional(best.choice) : std::nullopt;
}

}  // namespace

std::vector<Choice> shortlist(const Timings& timings, const std::vector<Choice>& choices, Bytes size, bool with_chunks,
                              int breadth) {
  std::vector<Estimated> ranked;
  for (const Choice& choice : choices) {
    if (const Seconds time = timings.estimate(choice, size); time < for_ever) ranked.push_back({choice, time});
  }
  std::ranges::stable_sort(ranked, {}, &Estimated::time);

  std::vector<Estimated> families;
  std::vector<Estimated> kept;
  for (const Estimated& next : ranked) {
    const auto is_kin = [&](const Estimated& other) { return are_kin(next.choice, other.choice); };
    const double behind = next.time / ranked.front().time - 1;
    if (std::ranges::none_of(families, is_kin)) {
      const bool has_a_chance = behind < breadth * family_margin && std::ssize(families) < breadth * most_families;
      if (families.size() >= 2 && !has_a_chance) continue;  // A table always names a runner-up.
      families.push_back(next);
    } else if (behind > breadth * breadth * channels_margin ||
               std::ranges::count_if(kept, is_kin) >= most_channel_counts ||
               std::ranges::any_of(kept,
                                   [&](const Estimated& other) { return is_kin(other) && other.time == next.time; })) {
      continue;
    }
    kept.push_back(next);
  }

  std::vector<Choice> listed(kept.size());
  std::ranges::transform(kept, listed.begin(), &Estimated::choice);
  for (const Estimated& plain : std::span(families).first(std::min(families.size(), chunked_families))) {
    if (!with_chunks || plain.choice.chunk > 0) continue;
    if (const std::optional<Choice> chunked = with_a_better_chunk(timings, plain, size)) listed.push_back(*chunked);
  }
  return listed;
}

}  // namespace tutti::tuning
