# 400 Gb/s Ethernet NICs on PCIe 5.0 x16, and a non-blocking rail network that sprays packets.
schema: 1
pcie:
  bandwidth: {value: 63 GB/s, origin: datasheet}
  efficiency: {value: 85%, origin: assumed}
  latency: {value: 1 us, origin: assumed}
nic:
  bandwidth: {value: 400 Gb/s, origin: datasheet}
  efficiency: {value: 95%, origin: assumed}
  latency: {value: 2 us, origin: assumed}
  message_time: {value: 1 us, origin: assumed}
  flush_latency: {value: 2 us, origin: assumed}
  many_peers_efficiency: {value: 95%, origin: assumed}
  ll_bandwidth: {value: 5 GB/s, origin: assumed}
network:
  transport: roce
  nodes_per_leaf: 32
  oversubscription: 1
  latency: {value: 0.8 us, origin: assumed}
