# ConnectX-8 NICs on PCIe 6.0 x16, and a non-blocking rail network of 144-port switches.
schema: 1
extends: parts/infiniband-400g
pcie:
  bandwidth: {value: 121 GB/s, origin: datasheet}
nic:
  bandwidth: {value: 800 Gb/s, origin: datasheet}
network:
  nodes_per_leaf: 72
