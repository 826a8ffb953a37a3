# What Tutti's own kernels cost, fitted on one H100 (docs/simulation.md). Other GPUs are assumed to match.
schema: 1
library:
  launch_latency: {value: 1.65 us, origin: fitted}
  channel_latency: {value: 10 ns, origin: fitted}
  max_channels: 32
  ll:
    step_latency: {value: 0.22 us, origin: fitted}
    peer_latency: {value: 0.15 us, origin: fitted}
    signal_latency: {value: 0 us, origin: fitted}
    block_bandwidth: {value: 75 GB/s, origin: fitted}
    slice: 16 KiB
    window: 64 KiB
  simple:
    step_latency: {value: 0.88 us, origin: fitted}
    peer_latency: {value: 0.1 us, origin: fitted}
    signal_latency: {value: 0.51 us, origin: fitted}
    block_bandwidth: {value: 90 GB/s, origin: fitted}
    slice: 256 KiB
    window: 256 KiB
