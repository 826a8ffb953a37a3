#pragma once

#include <array>
#include <string_view>

#include "models/llm/model.hpp"
#include "models/topology.hpp"

namespace tutti::llm {

/// How near to the datasheet the software comes. topologies/parts/engine.yaml describes each value.
struct Engine {
  double matmul_efficiency = 1;
  double expert_efficiency = 1;
  double attention_efficiency = 1;
  double memory_efficiency = 1;
  double overlap_efficiency = 1;
  Seconds kernel_latency{};
  double memory_share = 1;
  double expert_spread = 0;
  double load_spread = 0;
  double prefill_utilisation = 1;
};

struct Gpu {
  Bytes memory = 0;
  Bandwidth memory_bandwidth = {};   ///< What a plain copy reaches.
  std::array<double, 3> flops = {};  ///< Dense, for bf16, fp8 and fp4. 0 where it has no such arithmetic.
  double watts = 0;                  ///< With its share of the host, the network and the cooling.
  double dollars_per_hour = 0;
  Engine engine = {};

  /// What weights in `stored` are multiplied in.
  [[nodiscard]] Precision arithmetic_for(Precision stored) const;
  [[nodiscard]] double flops_for(Precision stored) const;
  [[nodiscard]] double tokens_per_dollar(double tokens_per_second) const {
    return 3600 * tokens_per_second / dollars_per_hour;
  }
  [[nodiscard]] double rate_per_megawatt(double tokens_per_second) const { return 1e6 * tokens_per_second / watts; }
  /// For weights, caches and activations.
  [[nodiscard]] double usable_bytes() const { return engine.memory_share * static_cast<double>(memory); }
};

/// Throws InputError with the place and the cause, also for a topology with several kinds of node.
Gpu gpu_of(const Topology& topology);

/// How far the predicted time per output token was from measurements, at the median.
struct ServingError {
  double median = 0;
  double left_out = 0;  ///< With each point predicted by a fit that had not seen it.
  std::string measured_on;
};

/// Nothing if there is no record, or if one of the engine's values was changed after it.
std::optional<ServingError> validated_error(const Topology& topology);

// Each throws InputError.
double parse_watts(std::string_view text);
/// "3.5" or "3.5 USD/h".
double parse_price(std::string_view text);

}  // namespace tutti::llm
