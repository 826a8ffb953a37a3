# Written by `tutti calibrate --presets`; see docs/accuracy.md.
schema: 1
nic.latency: {value: 11.6 us, origin: fitted}
nic.message_time: {value: 4.45 us, origin: fitted}
