# NVIDIA H100 SXM with fourth-generation NVLink.
schema: 1
extends: parts/nccl
gpu:
  model: h100
  multiprocessors: {value: 132, origin: datasheet}
  cache: {value: 50 MiB, origin: datasheet}
  cache_bandwidth: {value: 5.51 TB/s, origin: fitted}
  memory_bandwidth: {value: 3.35 TB/s, origin: datasheet}
  memory_efficiency: {value: 90%, origin: measured}
  memory_latency: {value: 0.4 us, origin: assumed}
nvlink:
  bandwidth: {value: 450 GB/s, origin: datasheet}
  efficiency: {value: 80%, origin: assumed}
  latency: {value: 0.7 us, origin: assumed}
  reduce_efficiency: {value: 85%, origin: assumed}
nccl: {architecture: hopper}
