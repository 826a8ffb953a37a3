# NVIDIA H200 SXM: an H100 with faster memory.
schema: 1
extends: parts/h100
gpu:
  model: h200
  memory_bandwidth: {value: 4.8 TB/s, origin: datasheet}
  memory_efficiency: {value: 90%, origin: assumed}
  memory: {value: 141 GiB, origin: datasheet}
  power: {value: 1.4 kW, origin: assumed}
  price: {value: 2.4 USD/h, origin: assumed}
