# What Tutti's own kernels cost, fitted on one H100 (docs/simulation.md). Other GPUs are assumed to match.
schema: 1
library:
  launch_latency: {value: 1.3 us, origin: fitted}
  channel_latency: {value: 8 ns, origin: fitted}
  max_channels: 32
  ll:
    step_latency: {value: 0.45 us, origin: fitted}
    peer_latency: {value: 0.07 us, origin: fitted}
    signal_latency: {value: 0 us, origin: fitted}
    block_bandwidth: {value: 64 GB/s, origin: fitted}
    slice: 16 KiB
    window: 64 KiB
  simple:
    step_latency: {value: 1 us, origin: fitted}
    peer_latency: {value: 0.24 us, origin: fitted}
    signal_latency: {value: 0.7 us, origin: fitted}
    block_bandwidth: {value: 90 GB/s, origin: fitted}
    slice: 256 KiB
    window: 256 KiB
  ll128:
    step_latency: {value: 0.41 us, origin: fitted}
    peer_latency: {value: 0.18 us, origin: fitted}
    signal_latency: {value: 0 us, origin: fitted}
    block_bandwidth: {value: 27 GB/s, origin: fitted}
    slice: 32 KiB
    window: 64 KiB
