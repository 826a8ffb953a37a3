# AMD Instinct MI300X with seven xGMI links of 64 GB/s.
schema: 1
extends: [parts/rccl, parts/engine]
gpu:
  model: mi300x
  memory_bandwidth: {value: 5.3 TB/s, origin: datasheet}
  memory_efficiency: {value: 90%, origin: assumed}
  memory_latency: {value: 0.4 us, origin: assumed}
  memory: {value: 192 GiB, origin: datasheet}
  flops:
    bf16: {value: 1307 TFLOP/s, origin: datasheet}
    fp8: {value: 2615 TFLOP/s, origin: datasheet}
  power: {value: 1.5 kW, origin: assumed}
  price: {value: 1.8 USD/h, origin: assumed}
nvlink:
  bandwidth: {value: 448 GB/s, origin: datasheet}
  efficiency: {value: 80%, origin: assumed}
  latency: {value: 0.7 us, origin: assumed}
  kind: mesh
