#include "models/llm/gpu.hpp"

#include "models/topology_values.hpp"
#include "models/unit_table.hpp"

namespace tutti::llm {
namespace {

double within(double value, double least, double most, std::string_view text, std::string_view range) {
  if (value < least || value > most) throw InputError("'{}' is not between {}", text, range);
  return value;
}

double parse_flops(std::string_view text) {
  const UnitTable units = {{"TFLOP/s", 1e12}, {"TFLOPS", 1e12}, {"PFLOP/s", 1e15}, {"PFLOPS", 1e15}};
  return within(scaled(text, units, "'989 TFLOP/s' or '9 PFLOP/s'"), 1e11, 1e20, text,
                "0.1 TFLOP/s and 100,000 PFLOP/s");
}

}  // namespace

double parse_watts(std::string_view text) {
  return within(scaled(text, {{"W", 1}, {"kW", 1e3}}, "'1400 W' or '1.4 kW'"), 1, 1e6, text, "1 W and 1,000 kW");
}

double parse_price(std::string_view text) {
  return within(scaled(text, {{"", 1}, {"USD/h", 1}, {"$/h", 1}}, "'3.5 USD/h'"), 1e-3, 1e6, text,
                "0.001 and 1,000,000");
}

Precision Gpu::arithmetic_for(Precision stored) const {
  return stored != Precision::int4 && flops.at(static_cast<std::size_t>(stored)) > 0 ? stored : Precision::bf16;
}

double Gpu::flops_for(Precision stored) const {
  return flops.at(static_cast<std::size_t>(arithmetic_for(stored)));
}

std::optional<ServingError> validated_error(const Topology& topology) {
  const Values values(topology);
  if (!values.has("engine.validated.on")) return {};
  const Setting& record = *topology.settings.find("engine.validated.on");
  for (const auto& [path, setting] : topology.settings.values()) {
    if (path.starts_with("engine.") && setting.order > record.order) return {};
  }
  return ServingError{values.get("engine.validated.median", parse_percentage),
                      values.get("engine.validated.left_out", parse_percentage), record.text};
}

Gpu gpu_of(const Topology& topology) {
  const Values values(topology);
  if (!topology.node_types.empty()) values.refuse("node_types", "mixes kinds of node; plan for each kind by itself");
  return {.memory = values.get("gpu.memory", parse_size),
          .memory_bandwidth = topology.memory.usable(),
          .flops = {values.get("gpu.flops.bf16", parse_flops), values.get_or("gpu.flops.fp8", parse_flops, 0.0),
                    values.get_or("gpu.flops.fp4", parse_flops, 0.0)},
          .watts = values.get("gpu.power", parse_watts),
          .dollars_per_hour = values.get("gpu.price", parse_price),
          .engine = {.matmul_efficiency = values.get("engine.matmul_efficiency", parse_percentage),
                     .expert_efficiency = values.get("engine.expert_efficiency", parse_percentage),
                     .attention_efficiency = values.get("engine.attention_efficiency", parse_percentage),
                     .memory_efficiency = values.get("engine.memory_efficiency", parse_percentage),
                     .overlap_efficiency = values.get("engine.overlap_efficiency", parse_percentage),
                     .kernel_latency = values.get("engine.kernel_latency", parse_duration),
                     .memory_share = values.get("engine.memory_share", parse_percentage),
                     .expert_spread = values.get("engine.expert_spread", parse_factor),
                     .load_spread = values.get("engine.load_spread", parse_factor),
                     .prefill_utilisation = values.get("engine.prefill_utilisation", parse_percentage)}};
}

}  // namespace tutti::llm
