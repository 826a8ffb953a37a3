#pragma once

#include <deque>
#include <optional>
#include <random>

#include "runtime/tests/test_call.hpp"

namespace tutti {

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}
  std::uint64_t below(std::uint64_t limit) { return engine_() % limit; }
  bool one_in(std::uint64_t odds) { return below(odds) == 0; }

 private:
  std::mt19937_64 engine_;
};

/// A call of the soak, as one rank makes it.
struct SoakCall : TestCall {
  /// Offsets in the rank's arena. Out of place, a buffer that the rank does not need is missing.
  std::optional<Bytes> input;
  std::optional<Bytes> output;
  bool in_place = false;
  bool opens_group = false;
  bool closes_group = false;
};

/// Calls that one rank makes without waiting for any. The ranks draw the same calls from one seed, but each its own
/// buffers and groups.
struct SoakBatch {
  /// The lower half of an arena is a window. Buffers are taken from the middle outwards.
  static constexpr Bytes window_bytes = 16 << 20;
  static constexpr Bytes arena_bytes = 2 * window_bytes;

  SoakBatch(std::uint64_t seed, int rank, int ranks);
  SoakBatch(const SoakBatch&) = delete;
  SoakBatch& operator=(const SoakBatch&) = delete;

  std::deque<SoakCall> calls;
  Bytes first_byte = window_bytes;
  Bytes end_byte = window_bytes;
  /// A batch of several rounds is repeated on new data. On a GPU, these of its calls are then replayed from a graph.
  int rounds = 1;
  std::size_t first_replayed = 0;
  std::size_t end_replayed = 0;
};

}  // namespace tutti
