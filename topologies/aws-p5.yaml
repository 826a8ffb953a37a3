schema: 1
name: aws-p5
description: 8 H100 per node on NVSwitch, four 100 Gb/s EFA devices for each GPU
extends: [parts/h100, parts/efa-100g, parts/tutti]
nodes: 1
node: {gpus: 8, nics: 32, cpu: amd}
nvlink: {nodes_per_domain: 1, reduces: true}
