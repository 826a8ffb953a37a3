# Slingshot 11 NICs on PCIe 4.0 x16. A switch has 16 ports for NICs, and 32 switches are taken as a group.
schema: 1
pcie:
  bandwidth: {value: 31.5 GB/s, origin: datasheet}
  efficiency: {value: 85%, origin: assumed}
  latency: {value: 1 us, origin: assumed}
nic:
  bandwidth: {value: 200 Gb/s, origin: datasheet}
  efficiency: {value: 95%, origin: assumed}
  latency: {value: 1.5 us, origin: assumed}
  message_time: {value: 1 us, origin: assumed}
  flush_latency: {value: 2 us, origin: assumed}
  many_peers_efficiency: {value: 95%, origin: assumed}
  ll_bandwidth: {value: 5 GB/s, origin: assumed}
  eager_limit: {value: 4 KiB, origin: assumed}
network:
  kind: dragonfly
  transport: slingshot
  nodes_per_leaf: 4
  nodes_per_pod: 128
  oversubscription: 1
  spine_oversubscription: {value: 2, origin: assumed}
  latency: {value: 0.35 us, origin: assumed}
