#pragma once

#include <functional>
#include <optional>

#include "validation/team.hpp"

namespace tutti {

/// What is left out suits the length of a call.
struct BenchMethod {
  static constexpr int usual_batches = 5;

  std::optional<int> warm_up_calls = {};
  std::optional<int> calls_per_batch = {};
  std::optional<int> batches = {};
  bool graph = false;  ///< Replay graphs, not plain launches.
  int offset = 0;      ///< Elements by which buffers are shifted off their alignment.
};

struct TimedWork {
  std::function<void(int rank)> call;
  int calls_per_round = 1;  ///< A graph holds one round, and a batch is as many rounds as make it long enough to time.
  std::function<void(int rank)> after_warm_up = {};
  std::function<void(int rank, int batch)> before_batch = {};
  /// Unless the method says how many, there are as many batches between these as fit in the time.
  int fewest_batches = 1;
  int most_batches = BenchMethod::usual_batches;
};

/// More for smaller calls.
int calls_per_round(const Team& team, Bytes size);

/// For each call of each batch, as timed by its slowest rank.
std::vector<Seconds> time_batches(const Team& team, const BenchMethod& method, const TimedWork& work);
/// Their median.
Seconds time_per_call(const Team& team, const BenchMethod& method, const TimedWork& work);

}  // namespace tutti
