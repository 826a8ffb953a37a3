# AMD Instinct MI355X with seven xGMI links of 76.8 GB/s.
schema: 1
extends: parts/rccl
gpu:
  model: mi355x
  memory_bandwidth: {value: 8 TB/s, origin: datasheet}
  memory_efficiency: {value: 90%, origin: assumed}
  memory_latency: {value: 0.4 us, origin: assumed}
nvlink:
  bandwidth: {value: 537.6 GB/s, origin: datasheet}
  efficiency: {value: 80%, origin: assumed}
  latency: {value: 0.7 us, origin: assumed}
  kind: mesh
rccl: {architecture: gfx950}
