# Written by `tutti calibrate --presets`; see docs/accuracy.md.
schema: 1
nccl.byte_reduce_cost: {value: 2.22, origin: fitted}
nccl.launch_latency: {value: 4.82 us, origin: fitted}
nccl.ll.block_bandwidth: {value: 57 GB/s, origin: fitted}
nccl.reduce_cost: {value: 0.529, origin: fitted}
nccl.send_latency: {value: 0.29 us, origin: fitted}
nccl.simple.block_bandwidth: {value: 113 GB/s, origin: fitted}
nccl.simple.piece_latency: {value: 7.06 us, origin: fitted}
nccl.simple.step_latency: {value: 0.274 us, origin: fitted}
pcie.efficiency: {value: 60.8%, origin: fitted}
pcie.latency: {value: 0.573 us, origin: fitted}
