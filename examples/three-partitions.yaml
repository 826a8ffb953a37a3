# Three NVLink partitions of two trays each, joined only by the network, with NVLS off.
schema: 1
extends: gb200-nvl72
nodes: 6
nvlink: {nodes_per_domain: 2, reduces: false}
nccl: {version: 2.27}
