#pragma once

#include <string>
#include <vector>

#include "sim/plan/serving_search.hpp"

namespace tutti::serving {

struct SystemPlan {
  Topology topology;
  plan::Roofline roofline;
  Findings findings;
  std::optional<Findings> unchanged = {};
};

/// One change on the way from the slowest system's simplest deployment to another's best.
struct Factor {
  enum Cause : std::uint8_t { layout, disaggregation, fabric, gpu };

  Cause cause = layout;
  double gain = 1;
  OperatingPoint reached;
};

/// Tokens in a second for each user, at which frontiers are compared.
inline constexpr std::array round_speeds = {5, 10, 20, 30, 40, 50, 60, 80, 100, 150, 200, 300, 500};

/// Of tokens for each GPU, at those of the round speeds that both reach.
std::vector<std::pair<int, double>> ratios_by_speed(const Findings& findings, const Findings& reference);

struct Comparison {
  std::size_t system = 0;
  std::size_t reference = 0;
  OperatingPoint start;  ///< The reference's simplest deployment, or its best one if it has none.
  std::vector<Factor> factors = {};
};

struct Plan {
  Request request;
  std::vector<SystemPlan> systems = {};
  std::vector<Comparison> comparisons = {};  ///< Of each system with the slowest, among those that meet the targets.
  std::vector<std::string> notes = {};
};

/// Without a latency target, each user gets this many tokens in a second, where every system can give that.
inline constexpr double default_tokens_per_user = 20;

/// Throws InputError.
Plan make_plan(Request request, const std::vector<plan::System>& systems, const plan::Libraries& libraries = {});

}  // namespace tutti::serving
