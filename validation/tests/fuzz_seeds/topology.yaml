schema: 1
extends: [parts/host]
nodes: 4
node: {gpus: 2, nics: 2, sockets: 1, nic_of_gpu: [0, 1]}
nvlink: &link {bandwidth: 450 GB/s, efficiency: 80%, latency: {value: 1 us, origin: measured, error: 5%}}
pcie: *link
nic: *link
network: {kind: fat_tree, tiers: 3, nodes_per_leaf: 2, nodes_per_pod: 4, oversubscription: "2:1", latency: 90 ns}
links:
  - gpu0/0 - hub at 400Gbps after 1 us
faults: {nic: 1/0 at 50%, nvlink: [0/1 dead], rank: 2 late 20 us}
