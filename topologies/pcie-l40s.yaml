schema: 1
name: pcie-l40s
description: 8 L40S per node on PCIe 4.0 under two sockets, a 200 Gb/s NIC for each socket
extends: [parts/infiniband-200g, parts/tutti]
nodes: 1
# Servers differ in their PCIe layout, so this one is assumed. `tutti topo import` reads a real one.
node: {gpus: 8, nics: 2, sockets: 2, pcie_switches: 0}
gpu:
  memory_bandwidth: {value: 864 GB/s, origin: datasheet}
  memory_efficiency: {value: 90%, origin: assumed}
  memory_latency: {value: 0.4 us, origin: assumed}
pcie:
  efficiency: {value: 64%, origin: fitted}
socket_link:
  bandwidth: {value: 25 GB/s, origin: assumed}
  efficiency: {value: 100%, origin: assumed}
  latency: {value: 0.5 us, origin: assumed}
