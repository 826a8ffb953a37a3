# Eight GPUs on the root complexes of two sockets. Servers differ in their PCIe layout, so this one is assumed;
# `tutti topo import` reads a real one.
schema: 1
extends: [parts/nccl, parts/engine]
node: {gpus: 8, nics: 2, sockets: 2, pcie_switches: 0}
pcie:
  efficiency: {value: 75%, origin: assumed}
socket_link:
  bandwidth: {value: 64 GB/s, origin: assumed}
  efficiency: {value: 75%, origin: assumed}
  latency: {value: 1 us, origin: assumed}
nccl:
  store_bandwidth: {value: 12 GB/s, origin: assumed}
