#pragma once

#include <optional>
#include <string>

#include "validation/batch_timer.hpp"
#include "validation/bench_buffers.hpp"
#include "validation/team_communicator.hpp"

namespace tutti {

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

/// Loads a library to compare Tutti with, if there is a path, and keeps it off the network where there is one node.
std::optional<CollectiveLibrary> load_peer(const Team& team, const std::optional<std::string>& path);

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
  [[nodiscard]] TimedWork work(const TeamCommunicator& comm, const Call& call) const;

  const Team& team_;
  BenchMethod method_;
  TeamCommunicator tutti_;
  BenchBuffers buffers_;
  std::unique_ptr<TeamCommunicator> peer_;
};

}  // namespace tutti
