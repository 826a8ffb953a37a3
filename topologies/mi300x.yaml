schema: 1
name: mi300x
description: 8 MI300X per node in an xGMI mesh, a 400 Gb/s RoCE rail for each GPU
extends: [parts/mi300x, parts/roce-400g, parts/tutti]
nodes: 1
node: {gpus: 8, nics: 8, cpu: amd}
