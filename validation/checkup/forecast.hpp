#pragma once

#include <map>

#include "models/fabric.hpp"
#include "models/import/draft.hpp"
#include "validation/checkup/path.hpp"

namespace tutti::checkup {

/// The detected topology, without a file in between. Throws InputError.
Topology topology_of(const import::Draft& draft, std::span<const std::string> overrides);

/// Where there is no topology. It only tells like pairs from others.
Forecast forecast_by_site(const Sites& sites, Pair pair);

/// Predicts the exchange of a pair that has the fabric to itself.
class Forecaster {
 public:
  struct Exchange {
    Bytes size = 0;
    int max_channels = 0;
    bool direct = false;
  };

  /// `sites` must outlast it. Throws InputError if the job does not fit the topology.
  Forecaster(Topology topology, const Sites& sites, const Exchange& exchange);

  Forecast forecast(Pair pair);
  /// Why some forecast has no timing, or empty.
  [[nodiscard]] const std::string& gap() const { return gap_; }

 private:
  [[nodiscard]] std::string name_both_ways(const Link& link) const;
  std::optional<Timing> simulate(Seat first, Seat second);

  const Sites& sites_;
  Exchange exchange_;
  bool has_network_;
  std::vector<int> seat_of_rank_;
  Fabric fabric_;
  std::map<std::string, std::optional<Timing>> simulated_;  // By kind.
  std::string gap_;
};

}  // namespace tutti::checkup
