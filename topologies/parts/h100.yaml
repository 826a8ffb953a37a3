# NVIDIA H100 SXM with fourth-generation NVLink.
schema: 1
extends: [parts/nccl, parts/moe-hopper, parts/engine]
gpu:
  model: h100
  multiprocessors: {value: 132, origin: datasheet}
  cache: {value: 50 MiB, origin: datasheet}
  cache_bandwidth: {value: 5.51 TB/s, origin: fitted}
  memory_bandwidth: {value: 3.35 TB/s, origin: datasheet}
  memory_efficiency: {value: 90%, origin: measured}
  memory_latency: {value: 0.4 us, origin: assumed}
  memory: {value: 80 GiB, origin: datasheet}
  flops:
    bf16: {value: 989 TFLOP/s, origin: datasheet}
    fp8: {value: 1979 TFLOP/s, origin: datasheet}
  power: {value: 1.4 kW, origin: assumed}
  price: {value: 2 USD/h, origin: assumed}
nvlink:
  bandwidth: {value: 450 GB/s, origin: datasheet}
  efficiency: {value: 80%, origin: assumed}
  latency: {value: 0.7 us, origin: assumed}
  reduce_efficiency: {value: 85%, origin: assumed}
nccl: {architecture: hopper}
