# NVIDIA B200 with fifth-generation NVLink.
schema: 1
extends: [parts/nccl, parts/engine]
gpu:
  model: b200
  multiprocessors: {value: 148, origin: datasheet}
  cache: {value: 126 MiB, origin: datasheet}
  memory_bandwidth: {value: 8 TB/s, origin: datasheet}
  memory_efficiency: {value: 90%, origin: assumed}
  memory_latency: {value: 0.4 us, origin: assumed}
  memory: {value: 180 GiB, origin: datasheet}
  flops:
    bf16: {value: 2.25 PFLOP/s, origin: datasheet}
    fp8: {value: 4.5 PFLOP/s, origin: datasheet}
    fp4: {value: 9 PFLOP/s, origin: datasheet}
  power: {value: 2 kW, origin: assumed}
  price: {value: 3.5 USD/h, origin: assumed}
nvlink:
  bandwidth: {value: 900 GB/s, origin: datasheet}
  efficiency: {value: 80%, origin: assumed}
  latency: {value: 0.7 us, origin: assumed}
  reduce_efficiency: {value: 85%, origin: assumed}
nccl:
  architecture: blackwell
  # The measurements hardly depend on it. It gives a tree's thread block the 17.5 GB/s that NCCL's own rules expect.
  fan_out_cost: {value: 0.65, origin: assumed}
