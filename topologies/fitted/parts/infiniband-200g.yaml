# Written by `tutti calibrate --presets`; see docs/accuracy.md.
schema: 1
nic.efficiency: {value: 92.6%, origin: fitted}
nic.latency: {value: 2.53 us, origin: fitted}
nic.message_time: {value: 1.02 us, origin: fitted}
