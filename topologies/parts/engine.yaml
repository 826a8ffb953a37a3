# How near a serving or training engine comes to a GPU's datasheet. One set serves all GPUs. The fitted values are from
# `tutti validate serving.csv --leave-out rows`; see docs/planning.md.
schema: 1
engine:
  # Of the datasheet's FLOP/s: in dense matrix products, in the experts' grouped ones, and in attention.
  matmul_efficiency: {value: 60%, origin: assumed}
  expert_efficiency: {value: 40%, origin: assumed}
  attention_efficiency: {value: 50%, origin: assumed}
  # Of the bandwidth that a plain copy reaches.
  memory_efficiency: {value: 88%, origin: fitted}
  # Of the shorter of two things that run at once, the share that is hidden.
  overlap_efficiency: {value: 70%, origin: assumed}
  # What each kernel takes to start and to drain, in a graph.
  kernel_latency: {value: 3.85 us, origin: fitted}
  # Of the GPU's memory, for weights, caches and activations.
  memory_share: {value: 92%, origin: assumed}
  # The standard deviation of the experts' popularity over its mean. 0 is uniform.
  expert_spread: {value: 1.12, origin: fitted}
  # What remains of that in the GPUs' loads, once the engine has placed and balanced the experts.
  load_spread: {value: 0.5, origin: assumed}
  # Of an engine that only reads prompts. They arrive unevenly, so its steps are not all full.
  prefill_utilisation: {value: 75%, origin: fitted}
  # The median error of the time per output token. It holds until a value above is set again.
  validated:
    median: 4.5%
    left_out: 5.4%
    on: Kimi K2.5 on B200 and GB200
