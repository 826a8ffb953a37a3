schema: 1
name: gb300-nvl72
description: 18 trays of 4 B300 in one NVLink domain, an 800 Gb/s rail for each GPU
extends: [parts/b300, parts/grace, parts/infiniband-800g, parts/tutti]
nodes: 18
node: {gpus: 4, nics: 4}
gpu:
  model: gb300
  memory: {value: 279 GiB, origin: datasheet}
  flops:
    bf16: {value: 2.5 PFLOP/s, origin: datasheet}
    fp8: {value: 5 PFLOP/s, origin: datasheet}
    fp4: {value: 15 PFLOP/s, origin: datasheet}
  power: {value: 2.3 kW, origin: assumed}
  price: {value: 4.8 USD/h, origin: assumed}
nvlink: {nodes_per_domain: 18, reduces: true}
network: {nodes_per_leaf: 18}
