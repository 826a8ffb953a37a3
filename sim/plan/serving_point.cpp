#include "sim/plan/serving_point.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace tutti::serving {
namespace {

/// Prompts arrive at random, so an engine's steps must have room for more than their mean.
constexpr double chunk_headroom = 1.5;
/// A larger deployment must gain this much to be worth its size.
constexpr double least_gain = 1.005;

double prompt_tokens_per_step(const Traffic& traffic, double sequences) {
  return sequences * traffic.tokens_per_step() * traffic.input / traffic.output;
}

double tokens_per_gpu(double requests_per_second, int gpus, const Traffic& traffic) {
  return requests_per_second * (traffic.input + traffic.output) / gpus;
}

OperatingPoint point_of(const Engine& engine, double sequences, const plan::WorkTime& step) {
  const Layout& layout = engine.layout();
  const double batch = sequences * layout.dp * layout.pp;
  OperatingPoint point{.layout = layout,
                       .batch = static_cast<int>(std::lround(batch)),
                       .token = step * (1 / engine.traffic().tokens_per_step())};
  point.requests_per_second = batch * point.tokens_per_user() / engine.traffic().output;
  point.tokens_per_gpu = tokens_per_gpu(point.requests_per_second, layout.gpus(), engine.traffic());
  return point;
}

/// Caches move in the background, and delay a step only where they and its own traffic fill a link.
plan::WorkTime beside_transfers(const StepTime& step, CommunicationTime transfers) {
  transfers.time = {};
  plan::WorkTime work = step.work;
  work.communication +=
      std::max(Seconds{}, together({step.links, transfers}).time - std::max(work.total(), step.links.time));
  return work;
}

}  // namespace

std::string OperatingPoint::name() const {
  if (!prefill) return layout.name();
  return fmt::format("{} x {} -> {} x {}", prefill_engines, prefill->layout.name(), engines, layout.name());
}

CacheRoute::CacheRoute(Interconnect& fabric, int gpus)
    : fabric_(fabric),
      distance_(gpus > fabric.topology().gpus_per_domain() ? fabric.topology().gpus_per_domain()
                                                           : std::max(1, gpus / 2)) {}

CommunicationTime CacheRoute::time_for(const Engine& engine) const {
  return fabric_.collective(Collective::sendrecv, {2, distance_}, engine.cache_bytes(engine.traffic().input));
}

double chunk_beside(const Engine& engine, double sequences) {
  const Traffic& traffic = engine.traffic();
  const double own_budget = std::ceil(1.0 * engine.chunk() / engine.layout().dp);
  return std::max(std::min<double>(own_budget, traffic.input),
                  chunk_headroom * prompt_tokens_per_step(traffic, sequences));
}

// Attention groups move in step, so a chunk in any one of them holds up all.
OperatingPoint serve_together(const Engine& engine, double sequences) {
  const int groups = engine.layout().dp;
  const double chunk = chunk_beside(engine, sequences);
  const double prompt_tokens = prompt_tokens_per_step(engine.traffic(), sequences);
  const double mixed_share = 1 - std::pow(1 - prompt_tokens / chunk, groups);
  const StepTime mixed = engine.step(sequences, chunk, groups * prompt_tokens / chunk / mixed_share);
  const StepTime plain = engine.step(sequences);
  OperatingPoint point = point_of(engine, sequences, mixed.work * mixed_share + plain.work * (1 - mixed_share));
  // A user's own prompt delays the first token, and only those of others the later ones.
  const double others = 1 - 1 / (sequences * engine.layout().pp);
  const double met_share = 1 - std::pow(1 - prompt_tokens / chunk, groups - 1) * (1 - others * prompt_tokens / chunk);
  point.token = (mixed.work * met_share + plain.work * (1 - met_share)) * (1 / engine.traffic().tokens_per_step());
  point.ttft = mixed.work.total() * (1 + (std::ceil(engine.traffic().input / chunk) - 1) / engine.layout().pp);
  point.chunk = static_cast<int>(chunk);
  point.memory = engine.memory(sequences, chunk);
  point.micro_batches = mixed.micro_batches || plain.micro_batches;
  return point;
}

OperatingPoint decode_alone(const Engine& engine, double sequences, const CacheRoute& route) {
  const StepTime step = engine.step(sequences);
  const CommunicationTime transfer = route.time_for(engine);
  const double arrivals = sequences * engine.layout().pp * engine.traffic().tokens_per_step() / engine.traffic().output;
  OperatingPoint point = point_of(engine, sequences, beside_transfers(step, transfer * arrivals));
  point.ttft = transfer.time;
  point.memory = engine.memory(sequences, 0);
  point.micro_batches = step.micro_batches;
  return point;
}

Prefill prefill_alone(const Engine& engine, const CacheRoute& route) {
  const Layout& layout = engine.layout();
  const Traffic& traffic = engine.traffic();
  const double chunk = engine.chunk();
  const double requests = chunk * layout.pp / traffic.input;  // Of each group, in a pass through all stages.
  const CommunicationTime transfer = route.time_for(engine);
  const Seconds step = beside_transfers(engine.step(0, chunk, layout.dp), transfer * requests).total();
  const double later_chunks = std::max(0.0, traffic.input / chunk - 1);
  const double rate = engine.gpu().engine.prefill_utilisation * requests * layout.dp / step.count();
  return {layout, engine.chunk(), rate, step * (1 + later_chunks / layout.pp), transfer.time};
}

OperatingPoint match_rates(const Prefill& prefill, const OperatingPoint& decode, int gpus, const Traffic& traffic) {
  constexpr int most_engines = 64;  // Enough to match any two rates closely.
  OperatingPoint point = decode;
  point.prefill = prefill;
  point.chunk = prefill.chunk;
  point.ttft = prefill.latency + std::max(prefill.transfer, decode.ttft);
  point.tokens_per_gpu = 0;
  for (int engines = 1; engines <= most_engines; ++engines) {
    const int room = (gpus - engines * decode.layout.gpus()) / prefill.layout.gpus();
    if (room < 1) break;
    const double needed = engines * decode.requests_per_second / prefill.requests_per_second;
    for (const double rounded : {std::floor(needed), std::ceil(needed)}) {
      const int feeders = static_cast<int>(std::clamp<double>(rounded, 1, room));
      const double rate = std::min(engines * decode.requests_per_second, feeders * prefill.requests_per_second);
      const double each =
          tokens_per_gpu(rate, engines * decode.layout.gpus() + feeders * prefill.layout.gpus(), traffic);
      if (each <= point.tokens_per_gpu * least_gain) continue;
      point.engines = engines;
      point.prefill_engines = feeders;
      point.requests_per_second = rate;
      point.tokens_per_gpu = each;
    }
  }
  return point;
}

}  // namespace tutti::serving
