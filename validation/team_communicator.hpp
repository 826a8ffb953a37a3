#pragma once

#include <optional>
#include <vector>

#include "validation/team.hpp"

namespace tutti {

struct CommunicatorOptions {
  std::optional<int> max_blocks = {};
  bool standard_api = false;  ///< Only NCCL's calls, so that a ring shift is a group of a send and a receive.
};

/// A communicator of one library over a team.
class TeamCommunicator {
 public:
  TeamCommunicator(const Team& team, CollectiveLibrary library, CommunicatorOptions options = {});
  TeamCommunicator(const TeamCommunicator&) = delete;
  TeamCommunicator& operator=(const TeamCommunicator&) = delete;
  ~TeamCommunicator();

  [[nodiscard]] const CollectiveLibrary& library() const { return library_; }
  [[nodiscard]] ncclComm_t handle(int rank) const { return comms_[rank]; }
  void call(int rank, const Call& call, const void* input, void* output) const;

  // Only Tutti's own library has these.
  void force(const Constraints& constraints) const;
  [[nodiscard]] int max_channels() const;
  [[nodiscard]] bool allows_direct() const;
  /// What was chosen for `last`, the latest call. An empty call, or a send and a receive, makes no choice.
  [[nodiscard]] std::optional<Choice> choice_for(const Call& last) const;
  [[nodiscard]] Bytes bytes_sent(int from, int to) const;

 private:
  const Team& team_;
  CollectiveLibrary library_;
  bool standard_api_;
  std::vector<ncclComm_t> comms_;
};

}  // namespace tutti
