#include "validation/results/inference.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "models/names.hpp"
#include "models/placement.hpp"

namespace tutti::results {
namespace {

const Row& fastest(std::span<const Row> rows) {
  return *std::ranges::max_element(rows, {}, &Row::algbw);
}

/// The values of busbw / algbw that every row's rounding allows.
struct RatioRange {
  double least = 0;
  double most = 2;

  explicit RatioRange(std::span<const Row> rows) {
    const auto rounding = [](double bandwidth) { return bandwidth < 1e3 ? 0.00501 : bandwidth < 1e4 ? 0.0501 : 0.501; };
    for (const Row& row : rows) {
      if (row.algbw < 0.01) continue;
      least = std::max(least, (row.busbw - rounding(row.busbw)) / (row.algbw + rounding(row.algbw)));
      most = std::min(most, (row.busbw + rounding(row.busbw)) / (row.algbw - rounding(row.algbw)));
    }
  }
  [[nodiscard]] bool holds(double ratio) const { return least <= ratio && ratio <= most; }
};

bool is_never_checked_in_place(Collective collective) {
  return collective == Collective::all_to_all || collective == Collective::sendrecv;
}

/// Whether that collective's test could have printed the row's count, redop, root and checks.
bool fits_columns(Collective collective, const Row& row) {
  const bool has_op = !row.op.empty() && row.op != "none";
  if (has_op != reduces(collective) && collective != Collective::sendrecv) return false;  // That one prints "sum".
  if (row.checked_out_of_place && !row.checked_in_place && row.root < 0 && !is_never_checked_in_place(collective)) {
    return false;
  }
  return (row.root >= 0) == has_root(collective) && (row.blocks() > 1) == has_block_per_rank(collective);
}

bool fits_ratio(Collective collective, const RatioRange& range, const Row& row, int ranks) {
  if (has_block_per_rank(collective)) return range.holds(1 - 1 / row.blocks()) || range.holds(1);  // 1 in old versions.
  if (collective != Collective::all_reduce) return range.holds(1);
  return ranks > 0 ? range.holds(2 - 2.0 / ranks) : range.least <= range.most;
}

std::vector<Collective> candidates(std::span<const Row> rows, int ranks) {
  const Row& row = fastest(rows);
  const RatioRange range(rows);
  std::vector<Collective> fitting = every<Collective>();
  std::erase_if(fitting, [&](Collective collective) {
    return !fits_columns(collective, row) || !fits_ratio(collective, range, row, ranks) ||
           (row.checked_in_place && is_never_checked_in_place(collective));
  });
  return fitting;
}

}  // namespace

TestName identify_test(const Run& run, int ranks, Collector& collector) {
  if (run.declared) return *run.declared;
  const std::vector<Collective> fitting = candidates(run.rows, ranks);
  for (const std::optional<TestName>& name : {run.commanded, test_named_in(collector.file_name())}) {
    if (!name) continue;
    // In a file of several tests, a name may be another test's.
    if (!name->collective || fitting.empty() || fits_columns(*name->collective, fastest(run.rows))) return *name;
    collector.remark(
        fmt::format("the columns are not those of {}, so that name is ignored", name_of(*name->collective)));
  }
  if (fitting.size() == 1) return {fitting.front()};

  std::vector<std::string_view> names;
  for (const Collective collective : fitting) names.push_back(name_of(collective));
  throw InputError(
      "cannot tell which collective this is{}; rename the file to contain its name, or put a line such as "
      "'# Collective test starting: {}_perf' above the test",
      names.empty() ? "" : fmt::format(" ({})", fmt::join(names, " or ")), names.empty() ? "all_reduce" : names[0]);
}

int implied_ranks(Collective collective, std::span<const Row> rows) {
  double ranks = 0;
  if (has_block_per_rank(collective)) {
    ranks = fastest(rows).blocks();
  } else if (const RatioRange range(rows); collective == Collective::all_reduce && range.most < 2) {
    const double fewest = std::ceil(2 / (2 - range.least));  // The ratio is 2 - 2 / ranks.
    if (fewest == std::floor(2 / (2 - range.most))) ranks = fewest;
  }
  return ranks > 1 && ranks <= max_job_ranks && ranks == std::floor(ranks) ? static_cast<int>(ranks) : 0;
}

}  // namespace tutti::results
