schema: 1
name: gb300-nvl72
description: 18 trays of 4 B300 in one NVLink domain, an 800 Gb/s rail for each GPU
extends: [parts/b300, parts/grace, parts/infiniband-800g, parts/tutti]
nodes: 18
node: {gpus: 4, nics: 4}
gpu: {model: gb300}
nvlink: {nodes_per_domain: 18, reduces: true}
network: {nodes_per_leaf: 18}
