# Written by `tutti calibrate --presets`; see docs/accuracy.md.
schema: 1
nic.efficiency: {value: 91.7%, origin: fitted}
nic.flush_latency: {value: 9.9 us, origin: fitted}
nic.latency: {value: 3.39 us, origin: fitted}
nic.ll_bandwidth: {value: 4.95 GB/s, origin: fitted}
nic.message_time: {value: 1.04 us, origin: fitted}
