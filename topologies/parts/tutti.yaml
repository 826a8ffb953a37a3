# What Tutti's own kernels cost, fitted on one H100 (docs/simulation.md). Other GPUs are assumed to match.
schema: 1
library:
  launch_latency: {value: 1.3 us, origin: fitted}
  channel_latency: {value: 8 ns, origin: fitted}
  max_channels: 32
  miss_cost: {value: 0.25, origin: fitted}
  ll:
    start_latency: {value: 0.7 us, origin: fitted}
    step_latency: {value: 0.45 us, origin: fitted}
    peer_latency: {value: 0.07 us, origin: fitted}
    signal_latency: {value: 0.1 us, origin: fitted}
    block_bandwidth: {value: 64 GB/s, origin: fitted}
    slice: 16 KiB
    window: 64 KiB
  simple:
    start_latency: {value: 0.7 us, origin: fitted}
    step_latency: {value: 1 us, origin: fitted}
    peer_latency: {value: 0.24 us, origin: fitted}
    signal_latency: {value: 0.7 us, origin: fitted}
    block_bandwidth: {value: 90 GB/s, origin: fitted}
    slice: 256 KiB
    window: 256 KiB
  ll128:
    start_latency: {value: 0.7 us, origin: fitted}
    step_latency: {value: 0.41 us, origin: fitted}
    peer_latency: {value: 0.18 us, origin: fitted}
    signal_latency: {value: 0.1 us, origin: fitted}
    block_bandwidth: {value: 27 GB/s, origin: fitted}
    slice: 32 KiB
    window: 64 KiB
  direct:
    start_latency: {value: 0.7 us, origin: fitted}
    step_latency: {value: 1 us, origin: fitted}
    peer_latency: {value: 0.6 us, origin: fitted}
    signal_latency: {value: 0.1 us, origin: fitted}
    block_bandwidth: {value: 76 GB/s, origin: fitted}
  hop_group:
    start_latency: {value: 0.5 us, origin: fitted}
    step_latency: {value: 0.4 us, origin: fitted}
    peer_latency: {value: 0.1 us, origin: fitted}
    signal_latency: {value: 0.1 us, origin: fitted}
    block_bandwidth: {value: 50 GB/s, origin: fitted}
  lone_hop:
    start_latency: {value: 0.05 us, origin: fitted}
    step_latency: {value: 0.1 us, origin: fitted}
    peer_latency: {value: 0.07 us, origin: fitted}
    signal_latency: {value: 0.05 us, origin: fitted}
    block_bandwidth: {value: 100 GB/s, origin: fitted}
