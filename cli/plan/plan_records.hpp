#pragma once

#include "cli/report.hpp"
#include "models/llm/gpu.hpp"
#include "models/llm/model.hpp"
#include "models/topology.hpp"

// What the documents of serving and training share.
namespace tutti::cli {

inline double gibibytes(double bytes) {
  return bytes / 0x1p30;
}

Json model_record(const llm::Model& model);
/// The values of the topology that a plan rests on, each with its origin.
Json assumption_records(const Topology& topology);
/// What a GPU's tokens in a second cost, in dollars and in power.
Json cost_record(const llm::Gpu& gpu, double tokens_per_gpu);
/// By how much a GPU's memory is too small.
Json shortage_record(double needed_bytes, double available_bytes);

/// The best of one system over that of another. Both must have one.
template <class System>
Json lead_record(const System& system, const System& reference) {
  const double own = system.findings.best->tokens_per_gpu;
  const double other = reference.findings.best->tokens_per_gpu;
  const llm::Gpu& own_gpu = system.roofline.gpu();
  const llm::Gpu& other_gpu = reference.roofline.gpu();
  return {{"system", system.topology.name},
          {"reference", reference.topology.name},
          {"ratio", own / other},
          {"ratio_per_dollar", own_gpu.tokens_per_dollar(own) / other_gpu.tokens_per_dollar(other)},
          {"ratio_per_mw", own_gpu.rate_per_megawatt(own) / other_gpu.rate_per_megawatt(other)}};
}

}  // namespace tutti::cli
