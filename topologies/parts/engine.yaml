# How near a serving or training engine comes to a GPU's datasheet. One set serves all GPUs; see docs/planning.md.
schema: 1
engine:
  # Of the datasheet's FLOP/s: in dense matrix products, in the experts' grouped ones, and in attention.
  matmul_efficiency: {value: 60%, origin: assumed}
  expert_efficiency: {value: 40%, origin: assumed}
  attention_efficiency: {value: 40%, origin: assumed}
  # Of the bandwidth that a plain copy reaches.
  memory_efficiency: {value: 90%, origin: assumed}
  # Of the shorter of two things that run at once, the share that is hidden.
  overlap_efficiency: {value: 70%, origin: assumed}
  # What each kernel takes to start and to drain, in a graph.
  kernel_latency: {value: 4 us, origin: assumed}
  # Of the GPU's memory, for weights, caches and activations.
  memory_share: {value: 92%, origin: assumed}
  # The standard deviation of the experts' popularity over its mean. 0 is uniform.
  expert_spread: {value: 0.5, origin: assumed}
