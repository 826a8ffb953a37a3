# What Tutti's own kernels cost. Fitted to `tutti bench --graph` on one H100; other GPUs are assumed to match.
schema: 1
library:
  launch_latency: {value: 1.6 us, origin: fitted}
  channel_latency: {value: 10 ns, origin: fitted}
  max_channels: 32
  ll:
    step_latency: {value: 0.5 us, origin: fitted}
    peer_latency: {value: 100 ns, origin: fitted}
    signal_latency: {value: 0 us, origin: fitted}
    block_bandwidth: {value: 50 GB/s, origin: fitted}
    slice: 16 KiB
    window: 64 KiB
  simple:
    step_latency: {value: 0.7 us, origin: fitted}
    peer_latency: {value: 100 ns, origin: fitted}
    signal_latency: {value: 1.3 us, origin: fitted}
    block_bandwidth: {value: 100 GB/s, origin: fitted}
    slice: 128 KiB
    window: 128 KiB
