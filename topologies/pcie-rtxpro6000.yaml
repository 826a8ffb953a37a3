schema: 1
name: pcie-rtxpro6000
description: 8 RTX PRO 6000 per node on PCIe 5.0 under two sockets, a 400 Gb/s NIC for each socket
extends: [parts/infiniband-400g, parts/tutti]
nodes: 1
# Servers differ in their PCIe layout, so this one is assumed. `tutti topo import` reads a real one.
node: {gpus: 8, nics: 2, sockets: 2, pcie_switches: 0}
gpu:
  memory_bandwidth: {value: 1597 GB/s, origin: datasheet}
  memory_efficiency: {value: 90%, origin: assumed}
  memory_latency: {value: 0.4 us, origin: assumed}
pcie:
  efficiency: {value: 62%, origin: fitted}
socket_link:
  bandwidth: {value: 25 GB/s, origin: fitted}
  efficiency: {value: 100%, origin: fitted}
  latency: {value: 0.5 us, origin: assumed}
