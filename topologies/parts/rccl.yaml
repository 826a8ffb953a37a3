# What RCCL costs on a GPU that nobody has measured. Calibration starts from these.
schema: 1
rccl:
  architecture: gfx942
  max_channels: 128
  launch_latency: {value: 12 us, origin: assumed}
  channel_latency: {value: 0.1 us, origin: assumed}
  send_latency: {value: 0.2 us, origin: assumed}
  reduce_cost: {value: 0.25, origin: assumed}
  byte_reduce_cost: {value: 0.6, origin: assumed}
  fan_out_cost: {value: 0.2, origin: assumed}
  store_bandwidth: {value: 12 GB/s, origin: assumed}
  tree_efficiency: {value: 90%, origin: assumed}
  ll:
    link_efficiency: {value: 90%, origin: assumed}
    step_latency: {value: 0.2 us, origin: assumed}
    block_bandwidth: {value: 8 GB/s, origin: assumed}
  ll128:
    step_latency: {value: 1 us, origin: assumed}
    block_bandwidth: {value: 16 GB/s, origin: assumed}
  simple:
    step_latency: {value: 1 us, origin: assumed}
    peer_latency: {value: 0.5 us, origin: assumed}
    signal_latency: {value: 1 us, origin: assumed}
    piece_latency: {value: 1 us, origin: assumed}
    block_bandwidth: {value: 80 GB/s, origin: assumed}
