#pragma once

#include "runtime/health/wording.hpp"

namespace tutti::health {

/// What a flight record asks of a rank.
inline constexpr Question whole_record{.collectives = 256, .transfers = 256};

/// One line of JSON.
std::string flight_record(const Crew& crew, const Report& report);

/// Where records go unless a path is given.
class FlightFolder {
 public:
  /// By TUTTI_FLIGHT_DIR and TMPDIR.
  FlightFolder();

  /// Makes the folder. Throws if that fails, or if others could have planted the default one.
  [[nodiscard]] std::string path_for(const Crew& crew, int rank) const;

 private:
  std::string folder_;
  bool is_default_;
};

}  // namespace tutti::health
