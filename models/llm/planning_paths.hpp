#pragma once

#include <array>
#include <string_view>

namespace tutti::llm {

/// The keys of a topology that only capacity plans read. No collective's time depends on them.
inline constexpr auto planning_paths = std::to_array<std::string_view>(
    {"gpu.memory", "gpu.flops.bf16", "gpu.flops.fp8", "gpu.flops.fp4", "gpu.power", "gpu.price",
     "engine.matmul_efficiency", "engine.expert_efficiency", "engine.attention_efficiency", "engine.memory_efficiency",
     "engine.overlap_efficiency", "engine.kernel_latency", "engine.memory_share", "engine.expert_spread",
     "engine.load_spread", "engine.prefill_utilisation", "engine.validated.median", "engine.validated.left_out",
     "engine.validated.on"});

}  // namespace tutti::llm
