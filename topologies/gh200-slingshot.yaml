schema: 1
name: gh200-slingshot
description: 4 GH200 per node in an NVLink mesh, 200 Gb/s for each GPU into a Slingshot dragonfly
extends: [parts/h100, parts/slingshot-200g, parts/tutti]
nodes: 1
node: {gpus: 4, nics: 4, cpu: arm}
gpu:
  model: gh200
  memory_bandwidth: {value: 4 TB/s, origin: datasheet}
  memory_efficiency: {value: 90%, origin: assumed}
  memory: {value: 96 GiB, origin: datasheet}
  power: {value: 1.2 kW, origin: assumed}
  price: {value: 2.2 USD/h, origin: assumed}
nvlink: {kind: mesh}
