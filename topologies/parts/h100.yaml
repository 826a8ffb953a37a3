# NVIDIA H100 SXM with fourth-generation NVLink.
schema: 1
gpu:
  memory_bandwidth: {value: 3.35 TB/s, origin: datasheet}
  memory_efficiency: {value: 90%, origin: measured}
  memory_latency: {value: 0.4 us, origin: assumed}
nvlink:
  bandwidth: {value: 450 GB/s, origin: datasheet}
  efficiency: {value: 82%, origin: fitted}
  latency: {value: 0.8 us, origin: fitted}
