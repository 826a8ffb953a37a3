# Written by `tutti calibrate --presets`; see docs/accuracy.md.
schema: 1
nic.efficiency: {value: 91.4%, origin: fitted}
nic.latency: {value: 1.96 us, origin: fitted}
nic.ll_bandwidth: {value: 1.52 GB/s, origin: fitted}
nic.message_time: {value: 0.2 us, origin: fitted}
