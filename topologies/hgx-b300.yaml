schema: 1
name: hgx-b300
description: 8 B300 per node on NVSwitch, an 800 Gb/s rail for each GPU
extends: [parts/b300, parts/infiniband-800g, parts/tutti]
nodes: 1
node: {gpus: 8, nics: 8}
nvlink: {nodes_per_domain: 1, reduces: true}
