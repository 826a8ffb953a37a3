#include "validation/tuning/correction.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/names.hpp"
#include "models/tuning/envelope.hpp"

namespace tutti::tuning {
namespace {

constexpr double least_saving = 0.01;
/// A gap must be cut into the rules for many shapes too, so a way that is nearly as fast as the default is preferred.
constexpr double cost_of_a_cut = 1.02;
constexpr Bytes alike_up_to = 4096;  // Calls this small all take about as long.
constexpr Bytes widest_step = 8;     // A factor of size.

std::vector<Curve> curves_of(const Evidence& evidence) {
  std::map<Way, Curve> by_way;
  for (const auto& [size, ways] : evidence.sizes) {
    for (const auto& [way, runs] : ways)
      by_way.try_emplace(way, Curve{way, {}}).first->second.points.push_back({size, runs.median()});
  }
  std::vector<Curve> curves;
  for (auto& entry : by_way) curves.push_back(std::move(entry.second));
  return curves;
}

/// Where the times allow a comparison with the table's way.
std::vector<Bytes> compared_sizes(const Evidence& evidence) {
  std::vector<Bytes> sizes;
  for (const auto& [size, ways] : evidence.sizes) {
    if (ways.size() > 1 && ways.contains(evidence.chosen_at(size)) && evidence.is_decided_at(size))
      sizes.push_back(size);
  }
  return sizes;
}

std::vector<Way> winners_at(const Evidence& evidence, const std::vector<Curve>& curves, const std::vector<Bytes>& sizes,
                            const Section& behind) {
  const double handicap = 1 + evidence.noise() / 2;  // So that noise alone changes little.
  const auto weight_of = [&](const Way& way, Bytes size) {
    if (!way && behind.range_of(size) != nullptr) return handicap * cost_of_a_cut;
    return way == evidence.chosen_at(size) ? 1 : handicap;
  };
  std::vector<std::vector<double>> times;
  for (const Curve& curve : curves) {
    std::vector<double>& row = times.emplace_back();
    for (const Bytes size : sizes) {
      const Runs* runs = evidence.find(size, curve.recipe);
      row.push_back(runs == nullptr ? INFINITY : runs->median().count() * weight_of(curve.recipe, size));
    }
  }
  std::vector<Way> winners;
  for (const std::size_t index : lower_envelope(times, std::max(evidence.noise(), least_saving)))
    winners.push_back(curves[index].recipe);
  return winners;
}

/// Between two sizes, a way gets none at whose far end it was not timed, unless that is true of both.
Bytes threshold_between(const Evidence& evidence, Bytes below, const Way& earlier, Bytes above, const Way& later) {
  const Runs* earlier_above = evidence.find(above, earlier);
  const Runs* later_below = evidence.find(below, later);
  if ((earlier_above == nullptr) != (later_below == nullptr)) return earlier_above == nullptr ? below + 1 : above;
  if (earlier_above == nullptr) return std::max(below + 1, size_at_zero(below, 0, above, 0));
  return std::max(below + 1,
                  size_at_zero(below, std::log(evidence.find(below, earlier)->median() / later_below->median()), above,
                               std::log(earlier_above->median() / evidence.find(above, later)->median())));
}

class RangeList {
 public:
  /// From the end of the last one up to `to`.
  void extend(Bytes to, const Way& way, const std::string& reason) {
    if (to < next_) return;
    const Bytes from = std::exchange(next_, to + 1);
    if (!way) return;
    if (!ranges_.empty() && ranges_.back().to + 1 == from && ranges_.back().choice == way) {
      ranges_.back().to = to;
    } else {
      ranges_.push_back({.from = from, .to = to, .choice = *way, .reason = reason});
    }
  }
  /// Likewise, as `source` has it. A `reason` replaces those of its ranges.
  void copy(const Section& source, Bytes up_to, const std::string& reason = "") {
    for (const Range& range : source.ranges) {
      if (range.from > 0) extend(std::min(range.from - 1, up_to), {}, "");
      extend(std::min(range.to, up_to), range.choice, reason.empty() ? range.reason : reason);
    }
    extend(up_to, {}, "");
  }
  std::vector<Range> take() { return std::move(ranges_); }

 private:
  std::vector<Range> ranges_;
  Bytes next_ = 0;
};

/// The winners of `sizes`, from 0 up to the last of them.
std::vector<Range> fastest_ranges(const Evidence& evidence, const std::vector<Curve>& curves,
                                  const std::vector<Bytes>& sizes, const Section& behind) {
  // Simulated times have steps, across which no threshold can be interpolated.
  if (std::vector<Range> bisected = evidence.fastest; !bisected.empty()) {
    bisected.front().from = 0;
    return bisected;
  }
  const std::vector<Way> winners = winners_at(evidence, curves, sizes, behind);
  RangeList ranges;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const bool is_last = i + 1 == sizes.size();
    if (!is_last && winners[i + 1] == winners[i]) continue;
    const Bytes to =
        is_last ? sizes[i] : threshold_between(evidence, sizes[i], winners[i], sizes[i + 1], winners[i + 1]) - 1;
    const Way was = evidence.chosen_at(sizes[i]);
    ranges.extend(to, winners[i], was == winners[i] ? "" : fmt::format("timed faster than {}", text_of(was)));
  }
  return ranges.take();
}

/// Whether the times at two sizes say enough about those between. `below` is 0 for the smallest that was timed.
bool speak_for_those_between(const Evidence& evidence, Bytes below, Bytes above) {
  if (above > std::max(below * widest_step, alike_up_to)) return false;
  if (below == 0) {
    const Range* first = evidence.section.range_of(above);
    return first != nullptr && first->from == 0;
  }
  // A simulation times both ends of each range, unless it cannot model its choice.
  return std::ranges::none_of(thresholds_of(evidence.section), [&](const Threshold& threshold) {
    return threshold.size > below && threshold.last < above &&
           (evidence.is_exact || !evidence.is_decided_at(threshold.size));
  });
}

/// `behind` is what later jobs would choose in its gaps.
Section corrected(const Evidence& evidence, const Section& behind) {
  const Section& old = evidence.section;
  const std::vector<Bytes> sizes = compared_sizes(evidence);
  if (sizes.empty()) return old;
  Section section{old.collective, {}, curves_of(evidence)};
  const Section fastest{old.collective, fastest_ranges(evidence, section.curves, sizes, behind)};

  const std::string untimed = "not timed, and so as it was";
  RangeList ranges;
  Bytes below = 0;
  for (const Bytes size : sizes) {
    if (!speak_for_those_between(evidence, std::exchange(below, size), size)) ranges.copy(old, size - 1, untimed);
    ranges.copy(fastest, size);
  }
  ranges.copy(old, max_message_bytes, untimed);
  section.ranges = ranges.take();
  annotate(section, [&](Bytes size) {
    const Range* range = (evidence.is_exact ? fastest : old).range_of(size);
    return range != nullptr && range->usual ? Way(range->usual->recipe) : Way();
  });
  return section;
}

/// The parts of `ranges` that lie in one of `kept`, which are in rising order.
std::vector<Range> within(const std::vector<Range>& ranges, const std::vector<Range>& kept) {
  std::vector<Range> parts;
  for (const Range& range : ranges) {
    for (const Range& cover : kept) {
      const Bytes from = std::max(range.from, cover.from);
      const Bytes to = std::min(range.to, cover.to);
      if (from > to) continue;
      if (from == range.from || parts.empty() || parts.back().to + 1 != from) parts.emplace_back(range).from = from;
      parts.back().to = to;
    }
  }
  return parts;
}

std::vector<Range> gaps_of(const Section& section) {
  std::vector<Range> gaps;
  Bytes next = 0;
  for (const Range& range : section.ranges) {
    if (range.from > next) gaps.push_back({next, range.from - 1, {}});
    next = range.to + 1;
  }
  if (next <= max_message_bytes) gaps.push_back({next, max_message_bytes, {}});
  return gaps;
}

/// Takes the gaps of `own` out of `other`, which would fill them.
void cut_gaps(const Section& own, const Shape& own_shape, Section& other, const Shape& other_shape,
              std::vector<std::string>& notes) {
  for (const Range& lost : within(other.ranges, gaps_of(own))) {
    notes.push_back(fmt::format(
        "the default is fastest for {} with {} from {} to {}, so the rule for {} loses those sizes, in all of its jobs",
        name_of(own.collective), own_shape.text(), format_size(lost.from), format_size(lost.to), other_shape.text()));
  }
  other.ranges = within(other.ranges, own.ranges);
}

/// A job for just this shape, ahead of any for many shapes.
TunedJob& job_for(Table& table, const Shape& shape) {
  const auto first = std::ranges::find_if(table.jobs, [&](const TunedJob& job) { return job.shape.admits(shape); });
  if (first != table.jobs.end() && first->shape.ranks == shape.ranks) {
    // NCCL tells its jobs apart by their domains alone.
    const bool is_same_to_nccl = table.library != Library::tutti && first->shape.domains == shape.domains;
    if (first->shape.nodes > 0 || first->shape == shape || is_same_to_nccl) return *first;
  }
  return *table.jobs.insert(first, {shape, {}});
}

}  // namespace

Table corrected(Table table, std::span<const Evidence> checked, std::vector<std::string>& notes) {
  const auto sections_with_times = [&] {
    std::size_t count = 0;
    for (const TunedJob& job : table.jobs)
      count += std::ranges::count_if(job.sections, [](const Section& section) { return !section.curves.empty(); });
    return count;
  };
  for (const Evidence& evidence : checked) {
    const Collective collective = evidence.section.collective;
    std::vector<Section>& sections = job_for(table, evidence.shape).sections;
    auto own = std::ranges::find(sections, collective, &Section::collective);
    Section& section = own == sections.end() ? sections.emplace_back() : *own;
    section = {collective, {}};
    section = corrected(evidence, table.section_for(evidence.shape, collective));
    for (TunedJob& job : table.jobs) {
      for (Section& other : job.sections) {
        if (&other != &section && other.collective == collective && job.shape.admits(evidence.shape))
          cut_gaps(section, evidence.shape, other, job.shape, notes);
      }
    }
  }
  const Basis basis = checked.front().is_exact ? Basis::predicted : Basis::measured;
  table.basis = sections_with_times() <= checked.size() || table.basis == basis ? basis : Basis::unknown;
  return table;
}

}  // namespace tutti::tuning
