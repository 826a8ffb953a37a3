#include "validation/regression/diff.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "models/error.hpp"
#include "models/names.hpp"
#include "validation/accuracy.hpp"
#include "validation/regression/layer.hpp"
#include "validation/regression/shifts.hpp"

namespace tutti::regression {
namespace {

Curve at_sizes_of(const Curve& other, Curve curve) {
  std::erase_if(curve,
                [&](const Point& point) { return !std::ranges::binary_search(other, point.size, {}, &Point::size); });
  return curve;
}

Finding finding_of(const Shift& shift, const CurvePair& common, const std::optional<Links>& links) {
  const Kind kind = shift.is_spike ? Kind::spike : shift.change > 0 ? Kind::regression : Kind::improvement;
  Finding finding{kind,
                  common.after[shift.band.first].size,
                  common.after[shift.band.last].size,
                  std::expm1(shift.change),
                  std::expm1(shift.allowance),
                  kind == Kind::regression,
                  cause_of_shift(common, shift.band, links)};
  if (kind == Kind::improvement) finding.cause.advice.clear();
  if (kind == Kind::spike) {
    finding.cause = {Layer::none,
                     "Other times of the same sizes do not confirm it, so it may be a passing disturbance.",
                     "Repeat the run to be sure."};
  }
  return finding;
}

void add_shifts(ComparedSeries& series, Strictness strictness, const std::optional<Links>& links) {
  const CurvePair common{series.setup, at_sizes_of(series.after, series.before),
                         at_sizes_of(series.before, series.after)};
  if (common.after.empty()) return;
  std::vector<double> changes;
  for (std::size_t i = 0; i < common.after.size(); ++i) {
    changes.push_back(common.after[i].log_time - common.before[i].log_time);
  }
  const Shifts shifts = find_shifts(common.before, common.after, strictness);
  series.common_sizes = static_cast<int>(changes.size());
  series.change = std::expm1(median_of(changes));
  series.resolution = std::expm1(shifts.resolution);
  for (const Shift& shift : shifts.found) series.findings.push_back(finding_of(shift, common, links));
}

/// Half the depth is enough, or a dip at the edge of noise would be new in every other rerun.
bool has_dip(const Curve& curve, const std::vector<Excess>& excesses, Bytes size, double depth) {
  const auto point = std::ranges::lower_bound(curve, size, {}, &Point::size);
  return point != curve.end() && point->size == size && excesses[point - curve.begin()].amount > depth / 2;
}

void add_dips(ComparedSeries& series, Strictness strictness, const std::optional<Links>& links) {
  const Curve& curve = series.after;
  const std::vector<Excess> earlier = excesses_of(series.before);
  for (const Dip& dip : find_dips(curve, strictness)) {
    const bool is_old = has_dip(series.before, earlier, curve[dip.deepest].size, dip.excess.amount);
    series.findings.push_back({is_old ? Kind::old_dip : Kind::dip, curve[dip.band.first].size,
                               curve[dip.band.last].size, std::expm1(dip.excess.amount), std::expm1(dip.allowance),
                               false, cause_of_dip(series.setup, curve, dip, links)});
  }
}

Diff diff_of(std::span<const Reference> before, std::span<const Measurement> after, const DiffSettings& settings) {
  Diff diff;
  std::vector<CurvePair> pairs = pair_curves(before, after);
  Strictness strictness{settings.threshold};
  for (const CurvePair& pair : pairs) strictness.points += pair.after.size();
  for (CurvePair& pair : pairs) {
    ComparedSeries& series = diff.series.emplace_back(ComparedSeries{std::move(pair)});
    const bool can_ask = settings.links_of && !series.setup.topology.empty() && !series.after.empty();
    const std::optional<Links> links = can_ask ? settings.links_of(series.setup) : std::nullopt;
    add_shifts(series, strictness, links);
    add_dips(series, strictness, links);
  }
  cross_check_network(diff.series);
  return diff;
}

std::string example_of(const Measurement& row) {
  return fmt::format("{} of {} {} on {} ranks{}{}{}", row.subject(), format_size(row.size), row.type_name(), row.ranks,
                     row.nodes > 1 ? fmt::format(" in {} nodes", row.nodes) : "", row.graph ? " in a graph" : "",
                     row.library ? fmt::format(" by {}", name_of(*row.library)) : "");
}

}  // namespace

std::string_view label_of(Kind kind) {
  constexpr std::array labels = {"regression", "improvement", "spike", "dip", "old_dip"};
  return labels.at(static_cast<std::size_t>(kind));
}

std::string_view label_of(Layer layer) {
  constexpr std::array labels = {"none", "choice", "latency", "memory", "nvlink", "pcie", "network", "link"};
  return labels.at(static_cast<std::size_t>(layer));
}

int Diff::count(Kind kind) const {
  std::ptrdiff_t total = 0;
  for (const ComparedSeries& each : series) total += std::ranges::count(each.findings, kind, &Finding::kind);
  return static_cast<int>(total);
}

bool Diff::fails() const {
  return std::ranges::any_of(
      series, [](const ComparedSeries& each) { return std::ranges::any_of(each.findings, &Finding::fails); });
}

Diff compare(std::span<const Reference> before, std::span<const Measurement> after, const DiffSettings& settings) {
  if (before.empty() || after.empty()) throw InputError("there are no results to compare");
  Diff diff = diff_of(before, after, settings);
  if (std::ranges::none_of(diff.series, &ComparedSeries::common_sizes)) {
    throw InputError(
        "the two sets have no call, job and size in common: the old one begins with {}, and the new with {}",
        example_of(before.front().measurement), example_of(after.front()));
  }
  return diff;
}

Diff inspect(std::span<const Measurement> results, const DiffSettings& settings) {
  Diff diff = diff_of({}, results, settings);
  if (std::ranges::none_of(diff.series, [](const ComparedSeries& series) { return series.after.size() > 1; })) {
    throw InputError("a dip needs a curve, and these results have one size each; give a second set to compare with");
  }
  for (ComparedSeries& series : diff.series) {
    for (Finding& finding : series.findings) finding.fails = true;
  }
  return diff;
}

}  // namespace tutti::regression
