schema: 1
name: vera-rubin-nvl72
description: Projected from announced figures, 18 trays of 4 Rubin in one NVLink domain, 1.6 Tb/s for each GPU
extends: [parts/rubin, parts/grace, parts/infiniband-800g, parts/tutti]
projected: true
nodes: 18
node: {gpus: 4, nics: 8}
nvlink: {nodes_per_domain: 18, reduces: true}
network: {nodes_per_leaf: 18}
pcie:
  bandwidth: {value: 121 GB/s, origin: assumed}
nic:
  bandwidth: {value: 800 Gb/s, origin: assumed}
