schema: 1
name: hgx-h200
description: 8 H200 per node on NVSwitch, a 400 Gb/s rail for each GPU
extends: [parts/h200, parts/infiniband-400g, parts/tutti]
nodes: 1
node: {gpus: 8, nics: 8}
nvlink: {nodes_per_domain: 1, reduces: true}
