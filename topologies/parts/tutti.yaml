# What Tutti's own kernels cost, fitted on one H100 (docs/simulation.md). Other GPUs are assumed to match.
schema: 1
library:
  launch_latency: {value: 0.161 us, origin: fitted}
  channel_latency: {value: 12.4 ns, origin: fitted}
  max_channels: 32
  store_cost: {value: 0.196, origin: fitted}
  miss_cost: {value: 0.0719, origin: fitted}
  ll:
    start_latency: {value: 0.52 us, origin: fitted}
    step_latency: {value: 0.798 us, origin: fitted}
    peer_latency: {value: 67.8 ns, origin: fitted}
    signal_latency: {value: 74.5 ns, origin: fitted}
    block_bandwidth: {value: 38.7 GB/s, origin: fitted}
    slice: 16 KiB
    window: 64 KiB
  simple:
    start_latency: {value: 2.06 us, origin: fitted}
    step_latency: {value: 0.526 us, origin: fitted}
    peer_latency: {value: 0.213 us, origin: fitted}
    signal_latency: {value: 1.14 us, origin: fitted}
    block_bandwidth: {value: 100 GB/s, origin: fitted}
    slice: 256 KiB
    window: 256 KiB
  ll128:
    start_latency: {value: 0.315 us, origin: fitted}
    step_latency: {value: 1.02 us, origin: fitted}
    peer_latency: {value: 0.191 us, origin: fitted}
    signal_latency: {value: 0.107 us, origin: fitted}
    block_bandwidth: {value: 29.8 GB/s, origin: fitted}
    slice: 32 KiB
    window: 64 KiB
  direct:
    start_latency: {value: 1.79 us, origin: fitted}
    step_latency: {value: 1.25 us, origin: fitted}
    peer_latency: {value: 0.626 us, origin: fitted}
    signal_latency: {value: 0.1 us, origin: assumed}
    block_bandwidth: {value: 96.3 GB/s, origin: fitted}
  hop_group:
    start_latency: {value: 0.187 us, origin: fitted}
    step_latency: {value: 0.863 us, origin: fitted}
    peer_latency: {value: 10.6 ns, origin: fitted}
    signal_latency: {value: 0.592 us, origin: fitted}
    block_bandwidth: {value: 35.4 GB/s, origin: fitted}
  lone_hop:
    start_latency: {value: 1.17 us, origin: fitted}
    step_latency: {value: 15.5 ns, origin: fitted}
    peer_latency: {value: 62.1 ns, origin: fitted}
    signal_latency: {value: 0.448 us, origin: fitted}
    block_bandwidth: {value: 126 GB/s, origin: fitted}
moe:
  tutti:
    dispatch:
      launch_latency: {value: 4.23 us, origin: fitted}
      peer_latency: {value: 0.8 us, origin: fitted}
      network_latency: {value: 10 us, origin: assumed}
      relay_latency: {value: 4 us, origin: assumed}
      token_time: {value: 0.183 us, origin: fitted}
      block_bandwidth: {value: 40 GB/s, origin: assumed}
      copy_cost: {value: 0.543, origin: fitted}
    combine:
      launch_latency: {value: 2.58 us, origin: fitted}
      peer_latency: {value: 0.215 us, origin: fitted}
      network_latency: {value: 10 us, origin: assumed}
      relay_latency: {value: 4 us, origin: assumed}
      token_time: {value: 0.5 us, origin: assumed}
      block_bandwidth: {value: 31.9 GB/s, origin: fitted}
      copy_cost: {value: 0.327, origin: fitted}
