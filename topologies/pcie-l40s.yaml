schema: 1
name: pcie-l40s
description: 8 L40S per node on PCIe 4.0 under two sockets, a 200 Gb/s NIC for each socket
extends: [parts/infiniband-200g, parts/pcie-server, parts/tutti]
nodes: 1
gpu:
  model: l40s
  multiprocessors: {value: 142, origin: datasheet}
  cache: {value: 96 MiB, origin: datasheet}
  memory_bandwidth: {value: 864 GB/s, origin: datasheet}
  memory_efficiency: {value: 90%, origin: assumed}
  memory_latency: {value: 0.4 us, origin: assumed}
nccl:
  architecture: ampere
  version: 2.27
