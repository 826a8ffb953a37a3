# DeepEP's low-latency kernels differ by generation: on Hopper they start sooner, and fill NVLink less well.
schema: 1
moe.deepep.low_latency:
  dispatch:
    launch_latency: {value: 10 us, origin: assumed}
    link_efficiency: {value: 80%, origin: assumed}
  combine:
    launch_latency: {value: 10 us, origin: assumed}
    link_efficiency: {value: 80%, origin: assumed}
