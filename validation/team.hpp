#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "algorithms/selection.hpp"
#include "validation/bench_device.hpp"
#include "validation/collective_library.hpp"

namespace tutti {

enum class BenchBackend : std::uint8_t { host, cuda };

/// The ranks of a benchmark, as threads of this process, spread over the GPUs in turn.
class Team {
 public:
  /// What is left out is chosen to suit the machine. Sets the environment that ranks sharing a GPU need.
  Team(std::optional<BenchBackend> backend, std::optional<int> ranks);

  [[nodiscard]] BenchBackend backend() const { return backend_; }
  [[nodiscard]] int ranks() const { return static_cast<int>(devices_.size()); }
  [[nodiscard]] int gpus() const { return gpus_; }
  [[nodiscard]] BenchDevice& device(int rank) const { return *devices_[rank]; }

  /// Runs `work` on every rank at once, and throws the first error once all have ended.
  void run(const std::function<void(int rank)>& work) const;

 private:
  BenchBackend backend_ = BenchBackend::host;
  int gpus_ = 0;
  std::vector<std::unique_ptr<BenchDevice>> devices_;
};

/// A communicator of one library over a team.
class TeamCommunicator {
 public:
  TeamCommunicator(const Team& team, CollectiveLibrary library);
  TeamCommunicator(const TeamCommunicator&) = delete;
  TeamCommunicator& operator=(const TeamCommunicator&) = delete;
  ~TeamCommunicator();

  [[nodiscard]] const CollectiveLibrary& library() const { return library_; }
  void call(int rank, const Call& call, const void* input, void* output) const;

  // Only Tutti's own library has these.
  void force(const Constraints& constraints) const;
  [[nodiscard]] int max_channels() const;
  [[nodiscard]] Choice last_choice() const;
  [[nodiscard]] Bytes bytes_sent(int from, int to) const;

 private:
  const Team& team_;
  CollectiveLibrary library_;
  std::vector<ncclComm_t> comms_;
};

}  // namespace tutti
