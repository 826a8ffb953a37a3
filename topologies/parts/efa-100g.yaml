# 100 Gb/s EFA devices, each on PCIe 4.0 x8. The network is not published, and is taken as non-blocking.
schema: 1
pcie:
  bandwidth: {value: 15.75 GB/s, origin: assumed}
  efficiency: {value: 85%, origin: assumed}
  latency: {value: 1 us, origin: assumed}
nic:
  bandwidth: {value: 100 Gb/s, origin: datasheet}
  efficiency: {value: 95%, origin: assumed}
  latency: {value: 7 us, origin: assumed}
  message_time: {value: 1 us, origin: assumed}
  flush_latency: {value: 2 us, origin: assumed}
  many_peers_efficiency: {value: 95%, origin: assumed}
  ll_bandwidth: {value: 5 GB/s, origin: assumed}
network:
  kind: fat_tree
  transport: efa
  nodes_per_leaf: 4
  oversubscription: 1
  latency: {value: 1 us, origin: assumed}
