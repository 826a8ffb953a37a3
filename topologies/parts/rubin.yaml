# NVIDIA Rubin with sixth-generation NVLink. The rates are announced, and the rest is as on a B200.
schema: 1
gpu:
  memory_bandwidth: {value: 22 TB/s, origin: assumed}
  memory_efficiency: {value: 90%, origin: assumed}
  memory_latency: {value: 0.4 us, origin: assumed}
nvlink:
  bandwidth: {value: 1800 GB/s, origin: assumed}
  efficiency: {value: 74%, origin: assumed}
  latency: {value: 1.25 us, origin: assumed}
