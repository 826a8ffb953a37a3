# NVIDIA A100 SXM 80 GB with third-generation NVLink.
schema: 1
gpu:
  memory_bandwidth: {value: 2039 GB/s, origin: datasheet}
  memory_efficiency: {value: 90%, origin: assumed}
  memory_latency: {value: 0.4 us, origin: assumed}
nvlink:
  bandwidth: {value: 300 GB/s, origin: datasheet}
  efficiency: {value: 79%, origin: fitted}
  latency: {value: 0.8 us, origin: assumed}
