// The suite of odd counts, offset pointers and odd numbers of ranks, each against Tutti's nearest aligned case.
#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <set>

#include "validation/suites/duel.hpp"
#include "validation/suites/summary.hpp"

namespace tutti {
namespace {

constexpr std::array<std::string_view, 3> odd_variants = {"odd_count", "offset", "odd_ranks"};
constexpr Bytes vector_bytes = 16;
constexpr double least_speed = 0.87;  // 15% more time.

class OddSuite {
 public:
  explicit OddSuite(Session& session)
      : session_(session), sizes_(session.sizes({1 << 10, 64 << 10, 4 << 20, largest_suite_size})) {}

  void run() {
    std::set<int, std::greater<>> shaped;
    std::set<int, std::greater<>> uneven;
    std::set<int, std::greater<>> aligned;
    for (const int ranks : session_.rank_counts({3, 4, 5, 7})) {
      if (session_.plan().launch || std::has_single_bit<unsigned>(ranks)) {
        shaped.insert(ranks);
        aligned.insert(ranks);
      } else {
        uneven.insert(ranks);
        aligned.insert({power_below(ranks), 2 * power_below(ranks)});
      }
    }
    for (const int ranks : aligned) measure_aligned(ranks, shaped.contains(ranks));
    for (const int ranks : uneven) measure_uneven(ranks);
    summarise();
  }

 private:
  static int power_below(int ranks) { return static_cast<int>(std::bit_floor<unsigned>(ranks)); }

  /// Each rank's block is made a whole number of vectors, so that only one thing is odd at a time.
  [[nodiscard]] std::vector<Cell> aligned_cells(int ranks) const {
    auto cells = session_.cells(ranks, session_.collectives(), session_.types(true), sizes_, session_.modes(false));
    for (Cell& cell : cells) {
      const std::uint64_t vector = vector_bytes / size_of(cell.call->type);
      if (cell.call->count > vector) cell.call->count -= cell.call->count % vector;
    }
    return cells;
  }

  void record(Cell cell, std::string_view variant, std::optional<Seconds> aligned) {
    cell.variant = variant;
    cell.aligned = aligned;
    session_.report(cells_.emplace_back(cell));
  }

  void measure_aligned(int ranks, bool odd_shapes_too) {
    const Duel duel(session_, ranks, std::ranges::max(sizes_), {.with_peer = odd_shapes_too, .extra_offset = 1});
    for (const Cell& cell : aligned_cells(ranks)) {
      record(duel.measure(cell), "aligned", std::nullopt);
      const Seconds time = aligned_times_[ranks].emplace_back(cells_.back().tutti.time);
      if (!odd_shapes_too) continue;
      Cell shorter = cell;
      if (cell.call->count > 0 && cell.call->count % 2 == 0) --shorter.call->count;
      record(duel.measure(shorter), "odd_count", time);
      record(duel.measure(cell, 1), "offset", time);
    }
  }

  /// A small call's time hardly grows with the ranks, and a large one's in proportion: a line suits both.
  void measure_uneven(int ranks) {
    const Duel duel(session_, ranks, std::ranges::max(sizes_));
    const int below = power_below(ranks);
    std::size_t index = 0;
    for (const Cell& cell : aligned_cells(ranks)) {
      const Seconds fewer = aligned_times_.at(below).at(index);
      const Seconds more = aligned_times_.at(2 * below).at(index++);
      record(duel.measure(cell), "odd_ranks", fewer + (more - fewer) * (ranks - below) / below);
    }
  }

  void summarise() const {
    const auto speed = [](const Cell& cell) {
      return cell.aligned ? std::optional(*cell.aligned / cell.tutti.time) : std::nullopt;
    };
    for (const std::string_view variant : odd_variants) {
      std::vector<Cell> cells;
      std::ranges::copy_if(cells_, std::back_inserter(cells),
                           [&](const Cell& cell) { return cell.variant == variant; });
      report_means(session_, "speed over aligned, " + std::string(variant), cells, speed);
      report_means(session_, "ratio, " + std::string(variant), cells);
    }
    report_worst(session_, "speed", least_speed, cells_, speed);
  }

  Session& session_;
  std::vector<Bytes> sizes_;
  std::map<int, std::vector<Seconds>> aligned_times_;  ///< For each number of ranks, in the order of the cells.
  std::vector<Cell> cells_;
};

}  // namespace

void run_odd_suite(Session& session) {
  OddSuite(session).run();
}

}  // namespace tutti
