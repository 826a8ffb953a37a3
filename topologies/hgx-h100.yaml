schema: 1
name: hgx-h100
description: 8 H100 per node on NVSwitch, a 400 Gb/s rail for each GPU
extends: [parts/h100, parts/infiniband-400g, parts/tutti]
nodes: 1
node: {gpus: 8, nics: 8}
nvlink: {nodes_per_domain: 1, reduces: true}
