#pragma once

#include <optional>
#include <string>
#include <vector>

#include "validation/team.hpp"
#include "validation/test_pattern.hpp"

namespace tutti {

struct BenchMethod {
  int warm_up_calls = 5;
  std::optional<int> calls_per_batch = {};  ///< By default, more for smaller sizes.
  int batches = 5;
  bool graph = false;  ///< Replay each batch as a graph, not as plain launches.
  int offset = 0;      ///< Elements by which buffers are shifted off their alignment.
};

struct BenchResult {
  struct Run {
    Seconds time{};  ///< For each call: the median batch, timed by its slowest rank.
    std::uint64_t wrong = 0;
  };

  Bytes size = 0;
  Call call;
  std::optional<Choice> choice = {};  ///< An empty call makes none.
  Run out_of_place = {};
  Run in_place = {};
  std::optional<Seconds> peer_time = {};  ///< Out of place.
};

/// Times and checks Tutti's collectives through its C API, and times another library's beside them.
class Bench {
 public:
  /// Allocates for calls whose larger buffer holds up to `largest` bytes.
  Bench(const Team& team, Bytes largest, BenchMethod method, const std::optional<std::string>& peer_library = {});

  [[nodiscard]] const TeamCommunicator& tutti() const { return tutti_; }
  [[nodiscard]] const TeamCommunicator* peer() const { return peer_.get(); }

  BenchResult measure(const Call& call, Bytes size);
  /// Makes one call on fresh data. Counts wrong elements, and bytes changed outside the output, over all ranks.
  std::uint64_t check(const Call& call, bool in_place);

 private:
  struct Buffers {
    std::byte* input = nullptr;
    std::byte* output = nullptr;
  };

  [[nodiscard]] Buffers buffers(int rank, const Call& call, bool in_place) const;
  void prepare(const Call& call, bool in_place);
  std::uint64_t count_wrong(const Call& call, bool in_place);
  /// For each rank, a function that makes `calls` calls.
  [[nodiscard]] std::vector<std::function<void()>> batch(const TeamCommunicator& comm, const Call& call, bool in_place,
                                                         int calls, bool graph) const;
  void run_once(const std::vector<std::function<void()>>& batches) const;
  [[nodiscard]] Seconds time(const TeamCommunicator& comm, const Call& call, bool in_place) const;

  const Team& team_;
  BenchMethod method_;
  Bytes capacity_;
  std::vector<Buffers> memory_;
  TeamCommunicator tutti_;
  std::unique_ptr<TeamCommunicator> peer_;
  std::optional<TestPattern> pattern_;
  std::uint64_t seed_ = 0;
};

}  // namespace tutti
