# Written by `tutti calibrate --presets`; see docs/accuracy.md.
schema: 1
nic.efficiency: {value: 96.6%, origin: fitted}
nic.flush_latency: {value: 19.9 us, origin: fitted}
nic.latency: {value: 1.91 us, origin: fitted}
nic.ll_bandwidth: {value: 2.94 GB/s, origin: fitted}
nic.many_peers_efficiency: {value: 94.9%, origin: fitted}
nic.message_time: {value: 1.51 us, origin: fitted}
