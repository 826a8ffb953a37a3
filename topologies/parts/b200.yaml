# NVIDIA B200 with fifth-generation NVLink.
schema: 1
gpu:
  memory_bandwidth: {value: 8 TB/s, origin: datasheet}
  memory_efficiency: {value: 90%, origin: assumed}
  memory_latency: {value: 0.4 us, origin: assumed}
nvlink:
  bandwidth: {value: 900 GB/s, origin: datasheet}
  efficiency: {value: 74%, origin: fitted}
  latency: {value: 1.25 us, origin: fitted}
