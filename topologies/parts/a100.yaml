# NVIDIA A100 SXM 80 GB with third-generation NVLink.
schema: 1
extends: [parts/nccl, parts/engine]
gpu:
  model: a100
  multiprocessors: {value: 108, origin: datasheet}
  cache: {value: 40 MiB, origin: datasheet}
  memory_bandwidth: {value: 2039 GB/s, origin: datasheet}
  memory_efficiency: {value: 90%, origin: assumed}
  memory_latency: {value: 0.4 us, origin: assumed}
  memory: {value: 80 GiB, origin: datasheet}
  flops:
    bf16: {value: 312 TFLOP/s, origin: datasheet}
  power: {value: 0.9 kW, origin: assumed}
  price: {value: 1.2 USD/h, origin: assumed}
nvlink:
  bandwidth: {value: 300 GB/s, origin: datasheet}
  efficiency: {value: 80%, origin: assumed}
  latency: {value: 0.7 us, origin: assumed}
nccl: {architecture: ampere, version: 2.27}
