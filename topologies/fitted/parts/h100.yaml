# Written by `tutti calibrate --presets`; see docs/accuracy.md.
schema: 1
nccl.byte_reduce_cost: {value: 1.72, origin: fitted}
nccl.channel_latency: {value: 0.186 us, origin: fitted}
nccl.fan_out_cost: {value: 1.84, origin: fitted}
nccl.launch_latency: {value: 4.69 us, origin: fitted}
nccl.ll.block_bandwidth: {value: 45.1 GB/s, origin: fitted}
nccl.ll128.block_bandwidth: {value: 75.6 GB/s, origin: fitted}
nccl.ll128.step_latency: {value: 2.78 us, origin: fitted}
nccl.reduce_cost: {value: 0.672, origin: fitted}
nccl.send_latency: {value: 0.25 us, origin: fitted}
nccl.simple.block_bandwidth: {value: 83 GB/s, origin: fitted}
nccl.simple.peer_latency: {value: 0.427 us, origin: fitted}
nccl.simple.piece_latency: {value: 5.4 us, origin: fitted}
nccl.simple.signal_latency: {value: 0.337 us, origin: fitted}
nccl.simple.step_latency: {value: 2.3 us, origin: fitted}
nvlink.efficiency: {value: 82.8%, origin: fitted}
nvlink.latency: {value: 0.77 us, origin: fitted}
nvlink.reduce_efficiency: {value: 100%, origin: fitted}
