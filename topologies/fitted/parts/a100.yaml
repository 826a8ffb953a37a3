# Written by `tutti calibrate --presets`; see docs/accuracy.md.
schema: 1
nccl.byte_reduce_cost: {value: 0.654, origin: fitted}
nccl.channel_latency: {value: 0.611 us, origin: fitted}
nccl.fan_out_cost: {value: 1.87, origin: fitted}
nccl.launch_latency: {value: 8.34 us, origin: fitted}
nccl.ll.block_bandwidth: {value: 25.1 GB/s, origin: fitted}
nccl.ll128.block_bandwidth: {value: 48.8 GB/s, origin: fitted}
nccl.ll128.step_latency: {value: 3.61 us, origin: fitted}
nccl.reduce_cost: {value: 0.238, origin: fitted}
nccl.send_latency: {value: 0.522 us, origin: fitted}
nccl.simple.block_bandwidth: {value: 49.4 GB/s, origin: fitted}
nccl.simple.piece_latency: {value: 6.21 us, origin: fitted}
nccl.simple.step_latency: {value: 4.41 us, origin: fitted}
nvlink.efficiency: {value: 75.6%, origin: fitted}
nvlink.latency: {value: 0.865 us, origin: fitted}
