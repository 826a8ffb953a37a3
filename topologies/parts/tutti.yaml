# What Tutti's own kernels cost, fitted on one H100 (docs/simulation.md). Other GPUs are assumed to match.
schema: 1
library:
  launch_latency: {value: 0.161 us, origin: fitted}
  channel_latency: {value: 57.9 ns, origin: fitted}
  max_channels: 32
  store_cost: {value: 0.253, origin: fitted}
  miss_cost: {value: 0.0895, origin: fitted}
  ll:
    start_latency: {value: 0.225 us, origin: fitted}
    step_latency: {value: 0.8 us, origin: fitted}
    peer_latency: {value: 88 ns, origin: fitted}
    signal_latency: {value: 74.5 ns, origin: fitted}
    block_bandwidth: {value: 39.5 GB/s, origin: fitted}
    slice: 16 KiB
    window: 64 KiB
  simple:
    start_latency: {value: 2.13 us, origin: fitted}
    step_latency: {value: 0.466 us, origin: fitted}
    peer_latency: {value: 0.225 us, origin: fitted}
    signal_latency: {value: 1.14 us, origin: fitted}
    block_bandwidth: {value: 103 GB/s, origin: fitted}
    slice: 256 KiB
    window: 256 KiB
  ll128:
    start_latency: {value: 0.285 us, origin: fitted}
    step_latency: {value: 0.924 us, origin: fitted}
    peer_latency: {value: 0.265 us, origin: fitted}
    signal_latency: {value: 0.1 us, origin: assumed}
    block_bandwidth: {value: 30.3 GB/s, origin: fitted}
    slice: 32 KiB
    window: 64 KiB
  direct:
    start_latency: {value: 1.32 us, origin: fitted}
    step_latency: {value: 1.4 us, origin: fitted}
    peer_latency: {value: 0.71 us, origin: fitted}
    signal_latency: {value: 0.1 us, origin: assumed}
    block_bandwidth: {value: 100 GB/s, origin: fitted}
  hop_group:
    start_latency: {value: 0.302 us, origin: fitted}
    step_latency: {value: 0.747 us, origin: fitted}
    peer_latency: {value: 35.2 ns, origin: fitted}
    signal_latency: {value: 0.575 us, origin: fitted}
    block_bandwidth: {value: 39.7 GB/s, origin: fitted}
  lone_hop:
    start_latency: {value: 1.08 us, origin: fitted}
    step_latency: {value: 15.5 ns, origin: fitted}
    peer_latency: {value: 80.2 ns, origin: fitted}
    signal_latency: {value: 0.302 us, origin: fitted}
    block_bandwidth: {value: 92.8 GB/s, origin: fitted}
