# AMD Instinct MI300X with seven xGMI links of 64 GB/s.
schema: 1
extends: parts/rccl
gpu:
  model: mi300x
  memory_bandwidth: {value: 5.3 TB/s, origin: datasheet}
  memory_efficiency: {value: 90%, origin: assumed}
  memory_latency: {value: 0.4 us, origin: assumed}
nvlink:
  bandwidth: {value: 448 GB/s, origin: datasheet}
  efficiency: {value: 80%, origin: assumed}
  latency: {value: 0.7 us, origin: assumed}
  kind: mesh
