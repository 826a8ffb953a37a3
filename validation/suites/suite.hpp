#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "validation/batch_timer.hpp"

namespace tutti {

inline constexpr Bytes smallest_suite_size = 1 << 10;
inline constexpr Bytes largest_suite_size = 256 << 20;
inline constexpr int suite_size_factor = 4;

/// Which suites compare Tutti with which library. For what is empty, each suite has a default.
struct SuitePlan {
  std::vector<std::string> suites;
  std::string peer_library;
  std::optional<BenchBackend> backend = {};
  std::optional<Launch> launch = {};
  std::optional<int> ranks = {};
  std::vector<Collective> collectives = {};
  std::vector<DataType> types = {};
  std::vector<Bytes> sizes = {};
  std::optional<bool> graph = {};
  ReduceOp op = ReduceOp::sum;
  int root = 0;
  BenchMethod method = {};
  std::optional<Constraints> forced = {};
};

/// One case, and what each library made of it.
struct Cell {
  struct Run {
    Seconds time{};
    std::uint64_t wrong = 0;
  };

  int ranks = 0;
  std::optional<Call> call = {};
  Bytes size = 0;  ///< As requested.
  bool graph = false;
  std::string_view variant = "usual";
  Run tutti = {};
  std::optional<Run> peer = {};
  std::optional<Choice> choice = {};
  std::optional<Seconds> aligned = {};  ///< Tutti's time in the nearest aligned case.

  /// Above 1 where Tutti is faster.
  [[nodiscard]] std::optional<double> ratio() const {
    return peer ? std::optional(peer->time / tutti.time) : std::nullopt;
  }
};

/// A line of a suite's summary. One without values is a note.
struct Figure {
  std::string about;
  std::vector<std::pair<std::string, double>> values = {};
};

/// Hears of each result as it comes.
struct SuiteListener {
  std::function<void(const Team& team, const CollectiveLibrary& peer)> on_start;
  std::function<void(std::string_view suite, const Cell& cell)> on_cell;
  std::function<void(std::string_view suite, const Figure& figure)> on_figure;
  std::function<void()> on_end;  ///< No process leaves before this has returned in all.
};

void run_suites(const SuitePlan& plan, const SuiteListener& listener);

}  // namespace tutti
