# Written by `tutti calibrate --presets`; see docs/accuracy.md.
schema: 1
nccl.byte_reduce_cost: {value: 2.21, origin: fitted}
nccl.launch_latency: {value: 4.8 us, origin: fitted}
nccl.ll.block_bandwidth: {value: 48.9 GB/s, origin: fitted}
nccl.reduce_cost: {value: 0.527, origin: fitted}
nccl.send_latency: {value: 0.282 us, origin: fitted}
nccl.simple.block_bandwidth: {value: 112 GB/s, origin: fitted}
nccl.simple.piece_latency: {value: 7.07 us, origin: fitted}
nccl.simple.step_latency: {value: 0.277 us, origin: fitted}
pcie.efficiency: {value: 61%, origin: fitted}
pcie.latency: {value: 0.574 us, origin: fitted}
