# Written by `tutti calibrate --presets`; see docs/accuracy.md.
schema: 1
nccl.byte_reduce_cost: {value: 0.72, origin: fitted}
nccl.channel_latency: {value: 0.164 us, origin: fitted}
nccl.launch_latency: {value: 5.18 us, origin: fitted}
nccl.ll.block_bandwidth: {value: 51.9 GB/s, origin: fitted}
nccl.reduce_cost: {value: 0.601, origin: fitted}
nccl.send_latency: {value: 0.835 us, origin: fitted}
nccl.simple.block_bandwidth: {value: 67.2 GB/s, origin: fitted}
nccl.simple.piece_latency: {value: 12.5 us, origin: fitted}
nccl.simple.signal_latency: {value: 3.05 us, origin: fitted}
nccl.simple.step_latency: {value: 0.366 us, origin: fitted}
pcie.efficiency: {value: 72%, origin: fitted}
pcie.latency: {value: 0.455 us, origin: fitted}
