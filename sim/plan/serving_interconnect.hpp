#pragma once

#include "sim/plan/communication.hpp"
#include "sim/plan/systems.hpp"

namespace tutti::serving {

/// A system's communication as a serving engine uses it. Engines bring all-reduce kernels of their own for an NVLink
/// domain, and use them where they beat the vendor's library. Unless a library is named, Tutti's stand in for those.
class Interconnect {
 public:
  Interconnect(const Topology& topology, const plan::Libraries& libraries);

  [[nodiscard]] const Topology& topology() const { return named_.topology(); }
  [[nodiscard]] int widest_exchange() const { return named_.widest_exchange(); }

  CommunicationTime collective(Collective collective, RankGroup group, double bytes);
  /// Dispatch, then combine.
  CommunicationTime exchange(const TokenShape& shape, int ranks, double tokens);

 private:
  Communication named_;
  std::optional<Communication> own_;
};

}  // namespace tutti::serving
