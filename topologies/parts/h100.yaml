# NVIDIA H100 SXM with fourth-generation NVLink.
schema: 1
extends: parts/nccl
gpu:
  memory_bandwidth: {value: 3.35 TB/s, origin: datasheet}
  memory_efficiency: {value: 90%, origin: measured}
  memory_latency: {value: 0.4 us, origin: assumed}
nvlink:
  bandwidth: {value: 450 GB/s, origin: datasheet}
  efficiency: {value: 80%, origin: assumed}
  latency: {value: 0.7 us, origin: assumed}
  reduce_efficiency: {value: 85%, origin: assumed}
nccl: {architecture: hopper}
