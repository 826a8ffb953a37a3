#pragma once

#include "validation/checkup/path.hpp"
#include "validation/team_communicator.hpp"

namespace tutti::checkup {

inline constexpr Bytes latency_bytes = 8;

/// Times and checks exchanges by ncclSend and ncclRecv. All processes make the same calls on it, and get the same
/// answers.
class PathTimer {
 public:
  struct Result {
    Timing timing;
    std::uint64_t wrong = 0;
  };

  /// The team and its communicator must outlast it.
  PathTimer(const Team& team, const TeamCommunicator& communicator, Bytes size);

  /// All pairs at once. No rank may be in two.
  std::vector<Result> time(std::span<const Pair> pairs);

 private:
  static constexpr int repeats = 4;

  struct Buffers {
    std::byte* input = nullptr;
    std::byte* output = nullptr;
  };
  /// One rank's view of an exchange of one size.
  struct Laps {
    std::array<Seconds, repeats> times{};
    std::uint64_t wrong = 0;
  };
  struct Best {
    Seconds time;
    std::uint64_t wrong;
  };

  std::vector<Best> time_size(std::span<const Pair> pairs, Bytes bytes, int exchanges);
  [[nodiscard]] Seconds exchange(int rank, int peer, Bytes bytes, int times) const;

  const Team& team_;
  const TeamCommunicator& communicator_;
  Bytes size_;
  std::vector<Buffers> buffers_;
  std::uint64_t seed_ = 0;
};

}  // namespace tutti::checkup
