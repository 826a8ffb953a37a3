#include "cli/plan/plan_records.hpp"

#include "models/llm/planning_paths.hpp"

namespace tutti::cli {

Json model_record(const llm::Model& model) {
  return {{"name", model.name},
          {"parameters", model.parameters()},
          {"active_parameters", model.active_parameters()},
          {"layers", model.layers},
          {"hidden", model.hidden},
          {"experts", model.experts.count},
          {"top_k", model.experts.top_k},
          {"attention", model.attention.is_latent()                        ? "MLA"
                        : model.attention.kv_heads < model.attention.heads ? "GQA"
                                                                           : "MHA"}};
}

Json assumption_records(const Topology& topology) {
  std::vector<std::string_view> paths = {"nvlink.bandwidth", "nvlink.nodes_per_domain", "nic.bandwidth",
                                         "gpu.memory_bandwidth"};
  paths.insert(paths.end(), llm::planning_paths.begin(), llm::planning_paths.end());
  Json records = Json::array();
  for (const std::string_view path : paths) {
    const Setting* setting = topology.settings.find(path);
    if (setting == nullptr || path.starts_with("engine.validated")) continue;
    records.push_back({{"path", path},
                       {"value", setting->text},
                       {"origin", is_override(setting->location) ? "set" : setting->origin}});
  }
  return records;
}

Json cost_record(const llm::Gpu& gpu, double tokens_per_gpu) {
  return {{"usd_per_million_tokens", 1e6 / gpu.tokens_per_dollar(tokens_per_gpu)},
          {"tok_s_mw", gpu.rate_per_megawatt(tokens_per_gpu)}};
}

Json shortage_record(double needed_bytes, double available_bytes) {
  return {{"needed_gib", gibibytes(needed_bytes)},
          {"available_gib", gibibytes(available_bytes)},
          {"short_gib", gibibytes(needed_bytes - available_bytes)}};
}

}  // namespace tutti::cli
