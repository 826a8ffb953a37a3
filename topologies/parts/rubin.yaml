# NVIDIA Rubin with sixth-generation NVLink. The rates are announced, and the rest is as on a B200.
schema: 1
extends: parts/b200
gpu:
  model: rubin
  memory_bandwidth: {value: 22 TB/s, origin: assumed}
nvlink:
  bandwidth: {value: 1800 GB/s, origin: assumed}
