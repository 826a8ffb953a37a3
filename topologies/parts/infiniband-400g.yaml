# ConnectX-7 NICs on PCIe 5.0 x16, and a non-blocking rail network of 64-port switches.
schema: 1
pcie:
  bandwidth: {value: 63 GB/s, origin: datasheet}
  efficiency: {value: 85%, origin: assumed}
  latency: {value: 1 us, origin: assumed}
nic:
  bandwidth: {value: 400 Gb/s, origin: datasheet}
  efficiency: {value: 98%, origin: fitted}
  latency: {value: 1 us, origin: assumed}
network:
  nodes_per_leaf: 32
  oversubscription: 1
  reduces: true
  latency: {value: 0.3 us, origin: assumed}
