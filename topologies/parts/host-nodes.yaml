# The host backend's view of several machines.
schema: 1
extends: [parts/host, parts/roce-400g]
name: host
node: {nics: 1}
nic:
  bandwidth: {value: 25 Gb/s, origin: assumed}
  latency: {value: 10 us, origin: assumed}
