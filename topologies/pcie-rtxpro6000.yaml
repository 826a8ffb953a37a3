schema: 1
name: pcie-rtxpro6000
description: 8 RTX PRO 6000 per node on PCIe 5.0 under two sockets, a 400 Gb/s NIC for each socket
extends: [parts/infiniband-400g, parts/pcie-server, parts/tutti]
nodes: 1
gpu:
  model: rtx pro 6000
  multiprocessors: {value: 188, origin: datasheet}
  cache: {value: 128 MiB, origin: datasheet}
  memory_bandwidth: {value: 1597 GB/s, origin: datasheet}
  memory_efficiency: {value: 90%, origin: assumed}
  memory_latency: {value: 0.4 us, origin: assumed}
  memory: {value: 96 GiB, origin: datasheet}
  flops:
    bf16: {value: 500 TFLOP/s, origin: datasheet}
    fp8: {value: 1 PFLOP/s, origin: datasheet}
    fp4: {value: 2 PFLOP/s, origin: datasheet}
  power: {value: 1 kW, origin: assumed}
  price: {value: 1.4 USD/h, origin: assumed}
nccl:
  architecture: blackwell
