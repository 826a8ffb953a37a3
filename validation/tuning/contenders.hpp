#pragma once

#include "sim/tuning/timings.hpp"
#include "validation/team_communicator.hpp"

namespace tutti::tuning {

/// The choices that have a chance on a team, by the runtime's own estimate. Their times determine a calibration.
class Contenders {
 public:
  Contenders(const Team& team, const TeamCommunicator& comm, const Call& call, const Constraints& constraints);

  [[nodiscard]] std::vector<Choice> at(Bytes size) const;

 private:
  Fabric fabric_;
  Timings timings_;
  std::vector<Choice> choices_;
};

}  // namespace tutti::tuning
