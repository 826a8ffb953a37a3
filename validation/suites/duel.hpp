#pragma once

#include "validation/bench_buffers.hpp"
#include "validation/suites/session.hpp"
#include "validation/suites/windows.hpp"

namespace tutti {

/// Each rank's thread blocks in both libraries. Those of all ranks on a GPU must be able to run at once.
int block_cap(const Team& team);
/// NCCL rounds the cap up to a power of two for sends and receives, which might then wait for each other for ever.
bool peer_can_run(const Team& team, Collective collective);

/// One library's communicator, and the buffers that it works on.
class Contender {
 public:
  /// Without `buffers`, it gets windows of its own for calls of up to `largest` bytes.
  Contender(const Team& team, const CollectiveLibrary& library, int blocks, std::shared_ptr<BenchBuffers> buffers,
            Bytes largest = 0, int offset = 0);

  [[nodiscard]] const TeamCommunicator& comm() const { return comm_; }
  [[nodiscard]] BenchBuffers& buffers() const { return *buffers_; }
  /// Makes the call that the buffers were loaded for, or a group of calls that each take one of its `pieces`.
  void call(int rank, const Call& whole, int pieces = 1) const;
  [[nodiscard]] Cell::Run measure(const Call& whole, const BenchMethod& method, int pieces = 1) const;

 private:
  const Team& team_;
  TeamCommunicator comm_;
  std::unique_ptr<Windows> windows_;
  std::shared_ptr<BenchBuffers> buffers_;
};

struct DuelRules {
  bool half_blocks = false;  ///< For Tutti only.
  bool windows = false;
  bool with_peer = true;
  int extra_offset = 0;  ///< The most that a cell adds to the plan's.
};

/// Both libraries on one team. A peer that refuses windows is reported and left out.
class Duel {
 public:
  Duel(Session& session, int ranks, Bytes largest, DuelRules rules = {});

  [[nodiscard]] const Team& team() const { return team_; }
  [[nodiscard]] const Contender& tutti() const { return *tutti_; }
  [[nodiscard]] const Contender& peer() const { return *peer_; }
  /// Times and checks the cell's call in both, or a group of `group` such calls.
  [[nodiscard]] Cell measure(Cell cell, int extra_offset = 0, int group = 1) const;

 private:
  BenchMethod method_;
  const Team& team_;
  std::optional<Contender> tutti_;
  std::optional<Contender> peer_;
};

}  // namespace tutti
