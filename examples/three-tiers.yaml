# 2,048 H100 nodes in pods of 256 on Ethernet. Flows are hashed onto uplinks, and pods are joined at 4:1.
schema: 1
extends: [hgx-h100, parts/roce-400g]
nodes: 2048
network:
  tiers: 3
  nodes_per_pod: 256
  spine_oversubscription: 4:1
  routing: ecmp
  reduces: false
