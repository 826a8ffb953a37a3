# AMD Instinct MI355X with seven xGMI links of 76.8 GB/s.
schema: 1
extends: [parts/rccl, parts/engine]
gpu:
  model: mi355x
  memory_bandwidth: {value: 8 TB/s, origin: datasheet}
  memory_efficiency: {value: 90%, origin: assumed}
  memory_latency: {value: 0.4 us, origin: assumed}
  memory: {value: 288 GiB, origin: datasheet}
  flops:
    bf16: {value: 2.5 PFLOP/s, origin: datasheet}
    fp8: {value: 5 PFLOP/s, origin: datasheet}
    fp4: {value: 10 PFLOP/s, origin: datasheet}
  power: {value: 2.4 kW, origin: assumed}
  price: {value: 2.8 USD/h, origin: assumed}
nvlink:
  bandwidth: {value: 537.6 GB/s, origin: datasheet}
  efficiency: {value: 80%, origin: assumed}
  latency: {value: 0.7 us, origin: assumed}
  kind: mesh
rccl: {architecture: gfx950}
