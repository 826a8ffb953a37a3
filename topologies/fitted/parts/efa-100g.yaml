# Written by `tutti calibrate --presets`; see docs/accuracy.md.
schema: 1
nic.latency: {value: 11.4 us, origin: fitted}
nic.message_time: {value: 4.64 us, origin: fitted}
