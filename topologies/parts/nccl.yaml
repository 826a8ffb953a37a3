# What NCCL costs on a GPU that nobody has measured. Calibration starts from these.
schema: 1
extends: parts/moe
nccl:
  architecture: ampere
  max_channels: 64
  launch_latency: {value: 6 us, origin: assumed}
  channel_latency: {value: 0.1 us, origin: assumed}
  send_latency: {value: 0.2 us, origin: assumed}
  reduce_cost: {value: 1, origin: assumed}
  byte_reduce_cost: {value: 1.5, origin: assumed}
  fan_out_cost: {value: 2.5, origin: assumed}
  tree_efficiency: {value: 90%, origin: assumed}
  ll:
    step_latency: {value: 0.3 us, origin: assumed}
    block_bandwidth: {value: 30 GB/s, origin: assumed}
  ll128:
    start_latency: {value: 2 us, origin: assumed}
    step_latency: {value: 2 us, origin: assumed}
    block_bandwidth: {value: 60 GB/s, origin: assumed}
  simple:
    step_latency: {value: 1.5 us, origin: assumed}
    peer_latency: {value: 0.5 us, origin: assumed}
    signal_latency: {value: 1 us, origin: assumed}
    piece_latency: {value: 4 us, origin: assumed}
    block_bandwidth: {value: 80 GB/s, origin: assumed}
