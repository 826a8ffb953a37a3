#include <gmock/gmock.h>

#include "models/error.hpp"
#include "models/topology_file.hpp"
#include "validation/checkup/tests/planted_job.hpp"

namespace tutti::checkup {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

Forecaster forecaster_on(const std::string& preset, const Sites& sites,
                         const std::vector<std::string>& overrides = {}) {
  return {load_topology(preset, overrides), sites, {PlantedJob::size, 32}};
}

double predicted_rate(Forecaster& forecaster, Pair pair) {
  return gigabytes_per_second(PlantedJob::size, forecaster.forecast(pair).timing.value());
}

TEST(Forecast, FollowsEachPairsRouteInAnyOrderOfRanks) {
  const Sites by_turns{{"a", "b"}, {{0, 0}, {1, 0}, {0, 1}, {1, 1}}};
  Forecaster forecaster = forecaster_on("hgx-h100", by_turns, {"faults.nic=1/1 at 50%"});
  EXPECT_NEAR(predicted_rate(forecaster, {0, 2}), 300, 70);
  EXPECT_NEAR(predicted_rate(forecaster, {0, 1}), 46, 4);
  EXPECT_NEAR(predicted_rate(forecaster, {0, 3}), 23, 2);
  EXPECT_EQ(forecaster.gap(), "");
}

TEST(Forecast, NamesTheLinksThatOnlySlowPathsCross) {
  PlantedJob job{sites_of(3, 8)};
  Forecaster forecaster = forecaster_on("hgx-h100", job.sites);
  job.forecast = [&](Pair pair) { return forecaster.forecast(pair); };
  EXPECT_THAT(job.remarks_if_slow([&](Pair pair) { return job.touches(pair, 11) && !job.leaves_host(pair); }),
              ElementsAre(EndsWith("predicted; suspect the nvlink link between n1's gpu 3 and nvswitch 1")));
  EXPECT_THAT(job.remarks_if_slow([&](Pair pair) { return job.touches(pair, 11) && job.leaves_host(pair); }),
              ElementsAre(testing::AllOf(HasSubstr("the pcie link between n1's gpu 3 and n1's nic 3"),
                                         HasSubstr("the nic link between n1's nic 3 and leaf 3"))));

  Forecaster shared_nics = forecaster_on("hgx-h100", job.sites, {"node.nics=4"});
  job.forecast = [&](Pair pair) { return shared_nics.forecast(pair); };
  EXPECT_THAT(job.remarks_if_slow([&](Pair pair) { return job.touches(pair, 10, 2) && job.leaves_host(pair); }),
              ElementsAre(testing::StartsWith("the nic link between n1's nic 1 and leaf 1: 32 paths")));
}

TEST(Forecast, WithoutANetworkCoversOnlyPathsWithinHosts) {
  const Sites sites = sites_of(2, 2);
  Forecaster forecaster = forecaster_on("hgx-h100", sites, {"node.nics=0", "network=none"});
  EXPECT_TRUE(forecaster.forecast({2, 3}).timing);
  EXPECT_FALSE(forecaster.forecast({1, 2}).timing);
  EXPECT_EQ(forecaster.gap(), "hgx-h100 has no network");
}

TEST(Forecast, TakesADetectedNodeWithOverrides) {
  import::Node node;
  node.gpus.resize(1);
  const import::Draft draft = import::draft_topology(node, "a test", "h100");
  const Sites sharing{{"a", "b"}, {{0, 0}, {0, 0}, {1, 0}}};
  const auto rate_with = [&](const std::vector<std::string>& overrides) {
    Forecaster forecaster(topology_of(draft, overrides), sharing, {PlantedJob::size, 32, true});
    EXPECT_FALSE(forecaster.forecast({0, 2}).timing) << "it has no NIC";
    return predicted_rate(forecaster, {0, 1});
  };
  EXPECT_NEAR(rate_with({}), 650, 150);
  EXPECT_LT(rate_with({"gpu.memory_bandwidth=1TB/s"}), 400);
}

TEST(Forecast, RefusesAJobThatDoesNotFit) {
  EXPECT_THROW(forecaster_on("gb200-nvl72", sites_of(2, 8)), InputError);
}

}  // namespace
}  // namespace tutti::checkup
