schema: 1
name: hgx-a100
description: 8 A100 per node on NVSwitch, a 200 Gb/s rail for each GPU
extends: [parts/a100, parts/infiniband-200g, parts/tutti]
nodes: 1
node: {gpus: 8, nics: 8, cpu: amd}
nvlink: {nodes_per_domain: 1}
