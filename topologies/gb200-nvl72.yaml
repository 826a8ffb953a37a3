schema: 1
name: gb200-nvl72
description: 18 trays of 4 B200 in one NVLink domain, a 400 Gb/s rail for each GPU
extends: [parts/b200, parts/grace, parts/infiniband-400g, parts/tutti]
nodes: 18
node: {gpus: 4, nics: 4}
gpu:
  model: gb200
  memory: {value: 186 GiB, origin: datasheet}
  flops:
    bf16: {value: 2.5 PFLOP/s, origin: datasheet}
    fp8: {value: 5 PFLOP/s, origin: datasheet}
    fp4: {value: 10 PFLOP/s, origin: datasheet}
  power: {value: 2.1 kW, origin: assumed}
  price: {value: 4 USD/h, origin: assumed}
nvlink: {nodes_per_domain: 18, reduces: true}
network: {nodes_per_leaf: 18}
