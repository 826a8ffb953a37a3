#include "cli/prediction/compare_page.hpp"

#include <gmock/gmock.h>

#include "cli/pages/fabric_picture.hpp"
#include "models/topology_file.hpp"

namespace tutti::cli {
namespace {

using testing::HasSubstr;
using testing::Not;

Fabric fabric_for_page(const std::string& preset, int gpus, const std::vector<std::string>& overrides = {}) {
  Topology topology = load_topology(preset, overrides);
  Placement seats = place(topology, {.gpus = gpus});
  return {std::move(topology), std::move(seats)};
}

/// The first system takes 10 us at each amount: 1, 2, 4 and so on.
std::string page_against(const std::vector<double>& times, const std::string& name = "b", bool tokens = false) {
  Json systems = Json::array();
  for (const std::string& topology : {std::string("a"), name}) {
    Json results = Json::array();
    for (std::size_t row = 0; row < times.size(); ++row) {
      const double time = systems.empty() ? 10 : times[row];
      results.push_back({{"collective", "all_to_all"}, {"bytes", 1 << row}, {"time_us", time}, {"busbw_GBps", 1}});
      if (tokens) results.back().update({{"tokens", 1 << row}, {"p99_us", 2 * time}});
    }
    systems.push_back({{"topology", topology}, {"library", "nccl"}, {"gpus", 8}, {"results", results}});
  }
  std::vector<Fabric> fabrics;
  fabrics.push_back(fabric_for_page("hgx-h100", 8));
  fabrics.push_back(fabric_for_page("hgx-h100", 8, {"name=" + name, "description=" + name, "nic.bandwidth=800 Gb/s"}));
  return compare_page(systems, "float", fabrics);
}

TEST(ComparePage, SaysWhichSystemIsFaster) {
  EXPECT_THAT(page_against({20, 40}), HasSubstr("a is 2.0 to 4.0 times as fast as b, with its widest lead at 2 B."));
  EXPECT_THAT(page_against({5}), HasSubstr("b is 2.0 times as fast as a."));
  EXPECT_THAT(page_against({10, 10.2}), HasSubstr("a and b are about as fast."));
  EXPECT_THAT(page_against({5, 30}), HasSubstr("a is up to 3.0 times as fast as b, with its widest lead at 2 B. "
                                               "b is up to 2.0 times as fast as a, with its widest lead at 1 B."));
}

TEST(ComparePage, PlotsTokensAndTheirTail) {
  const std::string page = page_against({20, 40}, "b", true);
  EXPECT_THAT(page, HasSubstr("from 1 token to 2 tokens on each"));
  EXPECT_THAT(page, HasSubstr("b, p99"));
}

TEST(ComparePage, KeepsNamesAsTextAndShowsWhatWasSet) {
  const std::string page = page_against({20}, "<script>");
  EXPECT_THAT(page, Not(HasSubstr("<script")));
  EXPECT_THAT(page, HasSubstr(R"(800 Gb/s</td><td class="text">set for this run)"));
}

TEST(FabricPicture, CountsEveryDeviceAndMarksTheBottleneck) {
  const std::string rack = fabric_picture(fabric_for_page("gb200-nvl72", 72)).markup;
  EXPECT_THAT(rack, HasSubstr(">1 NVSwitch<"));
  EXPECT_THAT(rack, testing::ContainsRegex(R"(class="tight"[^>]*>NVLink)"));
  const std::string nodes = fabric_picture(fabric_for_page("hgx-b200", 4096)).markup;
  EXPECT_THAT(nodes, HasSubstr(">512 NVSwitches<"));
  EXPECT_THAT(nodes, testing::ContainsRegex(R"(class="tight"[^>]*>NIC)"));
  EXPECT_LT(nodes.size(), 2 * rack.size());
  EXPECT_THAT(fabric_picture(fabric_for_page("mi300x", 8)).markup, HasSubstr(">xGMI: "));
}

}  // namespace
}  // namespace tutti::cli
