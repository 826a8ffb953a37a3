#pragma once

#include <optional>

#include "sim/plan/serving_engine.hpp"

// Engines in their steady state, alone or in two pools.
namespace tutti::serving {

/// An engine that only reads prompts.
struct Prefill {
  Layout layout;
  int chunk = 0;
  double requests_per_second = 0;
  Seconds latency{};
  Seconds transfer{};  ///< Of a request's cache.
};

/// A deployment at one load.
struct OperatingPoint {
  Layout layout;  ///< Of the engines that decode.
  int engines = 1;
  std::optional<Prefill> prefill = {};  ///< Where prefill and decode are apart.
  int prefill_engines = 0;
  int batch = 0;  ///< Sequences in each engine that decodes.
  int chunk = 0;  ///< The prompt tokens that an attention group takes in a step.
  double requests_per_second = 0;
  double tokens_per_gpu = 0;  ///< Input and output, in a second.
  plan::WorkTime token = {};  ///< The time per output token.
  Seconds ttft{};             ///< Without queueing. Of a decoding engine alone, the time to receive a cache.
  MemoryUse memory = {};
  bool micro_batches = false;

  [[nodiscard]] int gpus() const {
    return engines * layout.gpus() + (prefill ? prefill_engines * prefill->layout.gpus() : 0);
  }
  [[nodiscard]] Seconds tpot() const { return token.total(); }
  [[nodiscard]] double tokens_per_user() const { return 1 / tpot().count(); }
  /// As in "TP4 EP4" or "6 x DP4 EP4 -> 1 x DP16 EP16".
  [[nodiscard]] std::string name() const;
};

/// Moves caches between the pools: over NVLink if the deployment lies in one domain, and else over the network.
class CacheRoute {
 public:
  CacheRoute(Interconnect& fabric, int gpus);
  /// Each GPU sends or receives its own part.
  [[nodiscard]] CommunicationTime time_for(const Engine& engine) const;

 private:
  Interconnect& fabric_;
  int distance_;
};

/// The prompt tokens that each attention group takes in a step, beside `sequences` that decode.
double chunk_beside(const Engine& engine, double sequences);

// `sequences` are those of each attention group in one pass. These do not check that they fit.
OperatingPoint serve_together(const Engine& engine, double sequences);
OperatingPoint decode_alone(const Engine& engine, double sequences, const CacheRoute& route);
Prefill prefill_alone(const Engine& engine, const CacheRoute& route);

/// The numbers of both kinds of engine that get the most from each GPU, within `gpus`. One of each must fit.
OperatingPoint match_rates(const Prefill& prefill, const OperatingPoint& decode, int gpus, const Traffic& traffic);

}  // namespace tutti::serving
