#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/plan/serving_plan.hpp"

namespace tutti::cli {

/// The options of `tutti plan`, as typed. Each function throws InputError.
struct PlanOptions {
  std::string model;
  std::vector<std::string> topologies;
  std::vector<std::string> overrides;
  std::optional<std::string> prices;
  std::optional<std::string> powers;
  std::optional<std::string> library;
  std::optional<std::string> token_library;
  std::optional<std::string> precision;
  std::optional<int> gpus;
  std::optional<int> nodes;
  serving::Pins pins;
  bool no_overlap = false;
  std::string format_name = "table";
  std::optional<std::string> page_file;

  std::optional<std::string> input;
  std::optional<std::string> output;
  std::optional<std::string> chunk;
  std::optional<std::string> tokens_per_user;
  std::optional<std::string> tpot;
  std::optional<std::string> ttft;
  std::optional<std::string> cache_precision;
  bool disaggregated = false;
  bool aggregated = false;
  serving::Pins prefill_pins;
  std::optional<int> concurrency;
  std::optional<int> draft_tokens;
  std::optional<std::string> acceptance;

  /// With their overrides, prices and powers.
  [[nodiscard]] std::vector<plan::System> systems() const;
  [[nodiscard]] plan::Libraries libraries() const;
  /// From --gpus or --nodes.
  [[nodiscard]] std::optional<int> most_gpus() const;
  [[nodiscard]] serving::Request serving_request() const;
};

}  // namespace tutti::cli
