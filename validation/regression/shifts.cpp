#include "validation/regression/shifts.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "validation/accuracy.hpp"

// A change in hardware or software moves neighbouring sizes together, and noise does not. So the steps between the
// changes of neighbours measure the noise, and bands of every length are tested against it.
namespace tutti::regression {
namespace {

// A band of n sizes must move by hypot(shared, own / sqrt(n)) deviations. The shared part does not average out,
// because a whole run can be a little slow. The own part is large because a set has hundreds of bands.
constexpr double shared_deviations = 1.3;
constexpr double own_deviations = 4.2;
/// One prediction in ten is past its p90 error, and so are its neighbours.
constexpr double model_errors = 2;
constexpr double steady_noise = 0.012;

struct Evidence {
  double change = 0;
  double samples = 0;
};

/// The mean, without the values that lie far above the lowest third: a spike is no witness for its neighbours.
Evidence evidence_of(std::vector<double> values, double deviation) {
  std::ranges::sort(values);
  const double limit = values[(values.size() - 1) / 3] + 4 * deviation;
  const double median = median_of(values);
  values.erase(std::ranges::upper_bound(values, limit), values.end());
  const auto samples = static_cast<double>(values.size());
  return {std::min(median, std::reduce(values.begin(), values.end()) / samples), samples};
}

std::size_t runs_in(const Curve& curve, Band band) {
  std::size_t runs = curve[band.first].runs.size();
  for (std::size_t i = band.first; i <= band.last; ++i) runs = std::min(runs, curve[i].runs.size());
  return runs;
}

/// How far apart successive runs lie over the whole band.
void add_gaps_between_runs(const Curve& curve, Band band, std::vector<double>& gaps) {
  constexpr std::size_t partners = 4;
  const std::size_t runs = runs_in(curve, band);
  for (std::size_t run = 0; run < runs; ++run) {
    for (std::size_t other = run + 1; other < std::min(runs, run + 1 + partners); ++other) {
      std::vector<double> differences;
      for (std::size_t i = band.first; i <= band.last; ++i) {
        differences.push_back(curve[i].runs[run] - curve[i].runs[other]);
      }
      gaps.push_back(std::abs(median_of(differences)));
    }
  }
}

/// Looks for changes in one direction: `sign` is 1 for slower and -1 for faster.
class Search {
 public:
  Search(const Curve& before, const Curve& after, Strictness strictness, double sign)
      : before_(before),
        after_(after),
        floor_(strictness.floor()),
        own_deviations_(strictness.raised(own_deviations)),
        sign_(sign),
        scatter_(before, 2) {
    for (std::size_t i = 0; i < before.size(); ++i) {
      changes_.push_back(sign * (after[i].log_time - before[i].log_time));
      in_place_.emplace_back();
      if (before[i].log_in_place && after[i].log_in_place) {
        in_place_[i] = sign * (*after[i].log_in_place - *before[i].log_in_place);
      }
      if (i == 0) continue;
      scatter_.add(i - 1, (changes_[i] - changes_[i - 1]) / std::numbers::sqrt2);
      if (in_place_[i] && in_place_[i - 1]) {
        scatter_.add(i - 1, (*in_place_[i] - *in_place_[i - 1]) / std::numbers::sqrt2);
      }
    }
  }

  /// Bands that pass and touch are joined.
  void add_shifts(std::vector<Shift>& shifts) const {
    std::vector<Shift> joined;
    for (const Shift& shift : passing_bands()) {
      if (joined.empty() || shift.band.first > joined.back().band.last + 1) {
        joined.push_back(shift);
        continue;
      }
      joined.back().band.last = std::max(joined.back().band.last, shift.band.last);
      joined.back().allowance = std::min(joined.back().allowance, shift.allowance);
    }
    for (Shift& shift : joined) {
      shift.change = sign_ * median_of(changes_in(shift.band));
      shift.is_spike = is_spike(shift.band);
      shifts.push_back(shift);
    }
  }

  [[nodiscard]] double resolution() const {
    const std::size_t count = std::min<std::size_t>(3, changes_.size());
    std::vector<double> allowances;
    for (Band band{0, count - 1}; band.last < changes_.size(); ++band.first, ++band.last) {
      allowances.push_back(allowance(band, scatter_.around(band), static_cast<double>(count)));
    }
    return median_of(allowances);
  }

 private:
  /// By their first size. Long bands are tried at fewer places, which bounds the work on a fine sweep.
  [[nodiscard]] std::vector<Shift> passing_bands() const {
    std::vector<Shift> bands;
    const std::size_t points = changes_.size();
    for (std::size_t count = 1; count <= points; count += 1 + count / 32 * (count / 4)) {
      for (std::size_t first = 0; first + count <= points; first += 1 + count / 32 * 4) {
        if (const std::optional<Shift> shift = test({first, first + count - 1})) bands.push_back(*shift);
      }
    }
    std::ranges::stable_sort(bands, {}, [](const Shift& shift) { return shift.band.first; });
    return bands;
  }

  [[nodiscard]] std::optional<Shift> test(Band band) const {
    const double weaker_end = std::min(changes_[band.first], changes_[band.last]);
    if (weaker_end <= floor_) return {};
    const std::vector<double> changes = changes_in(band);
    if (!holds_together(changes)) return {};
    const double noise = scatter_.around(band);
    const Evidence alone = evidence_of(changes, noise);
    if (weaker_end < alone.change / 2 && weaker_end < 2 * noise) return {};
    double allowed = allowance(band, noise, alone.samples);
    if (alone.change > allowed) return Shift{.band = band, .allowance = allowed};

    // In-place times can add to the evidence. They cannot veto it, since a change may spare them.
    std::vector<double> both = changes;
    for (std::size_t i = band.first; i <= band.last; ++i) {
      if (in_place_[i]) both.push_back(*in_place_[i]);
    }
    const Evidence together = evidence_of(both, noise);
    allowed = allowance(band, noise, together.samples);
    if (std::min(alone.change, together.change) > allowed) return Shift{.band = band, .allowance = allowed};
    return {};
  }

  /// Three sizes in a row that hardly moved divide two findings.
  [[nodiscard]] bool holds_together(const std::vector<double>& changes) const {
    return std::search_n(changes.begin(), changes.end(), 3, floor_ / 2, std::less()) == changes.end();
  }

  [[nodiscard]] double allowance(Band band, double noise, double samples) const {
    double model_error = 0;
    for (std::size_t i = band.first; i <= band.last; ++i) model_error = std::max(model_error, before_[i].model_error);
    const double deviations = std::hypot(shared_deviations, own_deviations_ / std::sqrt(samples));
    const double for_noise = std::max({floor_, noise * deviations, allowance_for_runs(band)});
    return std::hypot(for_noise, std::log1p(model_errors * model_error));
  }

  /// Only repeats show how much whole runs differ.
  [[nodiscard]] double allowance_for_runs(Band band) const {
    std::vector<double> gaps;
    add_gaps_between_runs(before_, band, gaps);
    add_gaps_between_runs(after_, band, gaps);
    if (gaps.empty()) return 0;
    const auto runs_before = static_cast<double>(runs_in(before_, band));
    const auto runs_after = static_cast<double>(runs_in(after_, band));
    // The median gap between two normal values is about their deviation, and the factor is near Student's t at 1%.
    const double factor = 2.5 + 4 / (runs_before + runs_after - 2);
    return factor * median_of(gaps) * std::sqrt(1 / runs_before + 1 / runs_after);
  }

  [[nodiscard]] bool is_spike(Band band) const {
    const Curve& slower = sign_ > 0 ? after_ : before_;
    const Curve& faster = sign_ > 0 ? before_ : after_;
    const double half = median_of(changes_in(band)) / 2;
    if (runs_in(slower, band) > 1) {
      std::vector<double> at_best;
      for (std::size_t i = band.first; i <= band.last; ++i)
        at_best.push_back(fast_run_of(slower[i]) - faster[i].log_time);
      return median_of(at_best) < half;
    }
    const std::size_t first = band.first;
    if (slower[first].choice.differs_from(faster[first].choice)) return false;
    if (shows_stall(slower, band)) return true;
    return band.count() == 1 && !is_credible_alone(first);
  }

  /// Real noise has long tails, so one time of one size is believed only if its in-place time moved likewise, or if
  /// it is of a long call among very steady ones.
  [[nodiscard]] bool is_credible_alone(std::size_t index) const {
    const double change = changes_[index];
    if (change < 1.5 * floor_) return false;
    if (in_place_[index] && std::abs(*in_place_[index] - change) < change / 2) return true;
    return !scatter_.is_latency_bound(index) && scatter_.around({index, index}) < steady_noise;
  }

  [[nodiscard]] std::vector<double> changes_in(Band band) const {
    return {changes_.begin() + band.first, changes_.begin() + band.last + 1};
  }

  const Curve& before_;
  const Curve& after_;
  double floor_;
  double own_deviations_;
  double sign_;
  Scatter scatter_;
  std::vector<double> changes_;
  std::vector<std::optional<double>> in_place_;
};

}  // namespace

Shifts find_shifts(const Curve& before, const Curve& after, Strictness strictness) {
  const Search slower(before, after, strictness, 1);
  Shifts shifts{.found = {}, .resolution = slower.resolution()};
  slower.add_shifts(shifts.found);
  Search(before, after, strictness, -1).add_shifts(shifts.found);
  std::ranges::stable_sort(shifts.found, {}, [](const Shift& shift) { return shift.band.first; });
  return shifts;
}

}  // namespace tutti::regression
