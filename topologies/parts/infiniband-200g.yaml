# ConnectX-6 NICs on PCIe 4.0 x16, and a non-blocking rail network of 40-port switches.
schema: 1
extends: parts/infiniband-400g
pcie:
  bandwidth: {value: 31.5 GB/s, origin: datasheet}
nic:
  bandwidth: {value: 200 Gb/s, origin: datasheet}
network:
  nodes_per_leaf: 20
