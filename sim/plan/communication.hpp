#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "models/routing.hpp"
#include "models/topology.hpp"

// The simulator's times, as a search over thousands of layouts needs them.
namespace tutti {

/// Every `stride`-th GPU, from the start of an NVLink domain. The other GPUs are in groups like it, which do the same.
struct RankGroup {
  int ranks = 1;
  int stride = 1;

  auto operator<=>(const RankGroup&) const = default;  // NOLINT(modernize-use-nullptr): a false finding.
};

/// What some communication takes alone, and how long it keeps the busiest link of each sort busy.
struct CommunicationTime {
  enum Way : std::uint8_t { nvlink, pcie, nic, network, ways };

  Seconds time{};
  std::array<Seconds, ways> busy = {};

  /// One after the other.
  CommunicationTime& operator+=(const CommunicationTime& other);
  CommunicationTime operator+(const CommunicationTime& other) const { return CommunicationTime(*this) += other; }
  CommunicationTime operator*(double times) const;
};

/// Started at once on the same GPUs, whatever their groups, until the last has ended. They contend for links.
CommunicationTime together(std::initializer_list<CommunicationTime> times);

/// Simulates sizes a factor of four apart when they are first needed, and interpolates. A group of one takes no time.
/// Each new size costs a few milliseconds, and each new group more. It forks, so use it from one thread.
class Communication {
 public:
  /// Collectives are those of `library`, by default the topology's own. Dispatch and combine are those of
  /// `token_library` (deepep, trtllm or tutti; by default deepep), in whichever of its modes is fastest.
  explicit Communication(Topology topology, std::optional<Library> library = {},
                         const std::optional<std::string>& token_library = {});
  Communication(Communication&&) noexcept;
  ~Communication();

  [[nodiscard]] const Topology& topology() const;
  /// The most neighbouring GPUs among which the library can move tokens.
  [[nodiscard]] int widest_exchange() const;

  /// In bf16. `bytes` is the larger buffer, as in nccl-tests. In a sendrecv each rank sends that to the next, so a
  /// group of 2 with a stride gives the time of a transfer over that distance.
  CommunicationTime collective(Collective collective, RankGroup group, double bytes);
  /// For the slowest rank, at the median over routings. Each rank has `tokens`; less than one counts as one.
  CommunicationTime tokens(TokenPhase phase, const TokenShape& shape, RankGroup group, double tokens);

 private:
  class Curves;
  std::unique_ptr<Curves> curves_;
};

}  // namespace tutti
