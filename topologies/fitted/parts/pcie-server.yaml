# Written by `tutti calibrate --presets`; see docs/accuracy.md.
schema: 1
nccl.store_bandwidth: {value: 12.4 GB/s, origin: fitted}
socket_link.efficiency: {value: 63.6%, origin: fitted}
socket_link.latency: {value: 2.87 us, origin: fitted}
