# NVIDIA Rubin with sixth-generation NVLink. The rates are announced, and the rest is as on a B200.
schema: 1
extends: parts/b200
gpu:
  model: rubin
  memory_bandwidth: {value: 22 TB/s, origin: assumed}
  memory: {value: 288 GiB, origin: assumed}
  flops:
    bf16: {value: 4 PFLOP/s, origin: assumed}
    fp8: {value: 17.5 PFLOP/s, origin: assumed}
    fp4: {value: 35 PFLOP/s, origin: assumed}
  power: {value: 3.3 kW, origin: assumed}
  price: {value: 7 USD/h, origin: assumed}
nvlink:
  bandwidth: {value: 1800 GB/s, origin: assumed}
