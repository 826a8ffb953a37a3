# NVIDIA A100 SXM 80 GB with third-generation NVLink.
schema: 1
extends: parts/nccl
gpu:
  model: a100
  multiprocessors: {value: 108, origin: datasheet}
  cache: {value: 40 MiB, origin: datasheet}
  memory_bandwidth: {value: 2039 GB/s, origin: datasheet}
  memory_efficiency: {value: 90%, origin: assumed}
  memory_latency: {value: 0.4 us, origin: assumed}
nvlink:
  bandwidth: {value: 300 GB/s, origin: datasheet}
  efficiency: {value: 80%, origin: assumed}
  latency: {value: 0.7 us, origin: assumed}
nccl: {architecture: ampere, version: 2.27}
