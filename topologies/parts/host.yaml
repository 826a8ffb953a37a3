# The host backend's view of a machine: its memory is the one device, which all ranks share.
schema: 1
name: host
node: {gpus: 1, nics: 0}
gpu:
  model: host
  memory_bandwidth: {value: 150 GB/s, origin: assumed}
  memory_efficiency: {value: 100%, origin: assumed}
  memory_latency: {value: 0.1 us, origin: assumed}
library:
  launch_latency: {value: 0.2 us, origin: assumed}
  channel_latency: {value: 0.1 us, origin: assumed}
  max_channels: 32
  ll:
    step_latency: {value: 0.05 us, origin: assumed}
    peer_latency: {value: 50 ns, origin: assumed}
    signal_latency: {value: 0 us, origin: assumed}
    block_bandwidth: {value: 4 GB/s, origin: assumed}
    slice: 4 KiB
    window: 16 KiB
  simple:
    step_latency: {value: 0.05 us, origin: assumed}
    peer_latency: {value: 50 ns, origin: assumed}
    signal_latency: {value: 0.1 us, origin: assumed}
    block_bandwidth: {value: 15 GB/s, origin: assumed}
    slice: 128 KiB
    window: 256 KiB
  ll128:
    step_latency: {value: 0.05 us, origin: assumed}
    peer_latency: {value: 50 ns, origin: assumed}
    signal_latency: {value: 0 us, origin: assumed}
    block_bandwidth: {value: 2 GB/s, origin: assumed}
    slice: 4 KiB
    window: 16 KiB
