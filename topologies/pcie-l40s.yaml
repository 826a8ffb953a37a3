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
  memory: {value: 48 GiB, origin: datasheet}
  flops:
    bf16: {value: 362 TFLOP/s, origin: datasheet}
    fp8: {value: 733 TFLOP/s, origin: datasheet}
  power: {value: 0.7 kW, origin: assumed}
  price: {value: 0.9 USD/h, origin: assumed}
nccl:
  architecture: ampere
  version: 2.27
