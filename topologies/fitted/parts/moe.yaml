schema: 1
moe.deepep.low_latency.dispatch.launch_latency: {value: 10 us, origin: fitted}
moe.deepep.low_latency.dispatch.peer_latency: {value: 1 us, origin: fitted}
moe.deepep.low_latency.dispatch.token_time: {value: 1 us, origin: fitted}
moe.deepep.low_latency.dispatch.block_bandwidth: {value: 20 GB/s, origin: fitted}
moe.deepep.low_latency.dispatch.link_efficiency: {value: 95%, origin: fitted}
moe.deepep.low_latency.dispatch.copy_cost: {value: 1, origin: fitted}
moe.deepep.low_latency.dispatch.network_latency: {value: 5 us, origin: fitted}
moe.deepep.low_latency.dispatch.network_efficiency: {value: 95%, origin: fitted}
moe.deepep.low_latency.combine.launch_latency: {value: 10 us, origin: fitted}
moe.deepep.low_latency.combine.peer_latency: {value: 1 us, origin: fitted}
moe.deepep.low_latency.combine.token_time: {value: 1 us, origin: fitted}
moe.deepep.low_latency.combine.block_bandwidth: {value: 20 GB/s, origin: fitted}
moe.deepep.low_latency.combine.link_efficiency: {value: 95%, origin: fitted}
moe.deepep.low_latency.combine.copy_cost: {value: 1, origin: fitted}
moe.deepep.low_latency.combine.network_latency: {value: 5 us, origin: fitted}
moe.deepep.low_latency.combine.network_efficiency: {value: 95%, origin: fitted}
moe.deepep.normal.dispatch.launch_latency: {value: 30 us, origin: fitted}
moe.deepep.normal.dispatch.peer_latency: {value: 1 us, origin: fitted}
moe.deepep.normal.dispatch.token_time: {value: 1 us, origin: fitted}
moe.deepep.normal.dispatch.block_bandwidth: {value: 20 GB/s, origin: fitted}
moe.deepep.normal.dispatch.link_efficiency: {value: 95%, origin: fitted}
moe.deepep.normal.dispatch.copy_cost: {value: 1, origin: fitted}
moe.deepep.normal.dispatch.network_latency: {value: 5 us, origin: fitted}
moe.deepep.normal.dispatch.network_efficiency: {value: 95%, origin: fitted}
moe.deepep.normal.combine.launch_latency: {value: 30 us, origin: fitted}
moe.deepep.normal.combine.peer_latency: {value: 1 us, origin: fitted}
moe.deepep.normal.combine.token_time: {value: 1 us, origin: fitted}
moe.deepep.normal.combine.block_bandwidth: {value: 20 GB/s, origin: fitted}
moe.deepep.normal.combine.link_efficiency: {value: 95%, origin: fitted}
moe.deepep.normal.combine.copy_cost: {value: 1, origin: fitted}
moe.deepep.normal.combine.network_latency: {value: 5 us, origin: fitted}
moe.deepep.normal.combine.network_efficiency: {value: 95%, origin: fitted}
moe.trtllm.nvlink_two_sided.dispatch.launch_latency: {value: 10 us, origin: fitted}
moe.trtllm.nvlink_two_sided.dispatch.peer_latency: {value: 1 us, origin: fitted}
moe.trtllm.nvlink_two_sided.dispatch.token_time: {value: 1 us, origin: fitted}
moe.trtllm.nvlink_two_sided.dispatch.block_bandwidth: {value: 20 GB/s, origin: fitted}
moe.trtllm.nvlink_two_sided.dispatch.link_efficiency: {value: 95%, origin: fitted}
moe.trtllm.nvlink_two_sided.dispatch.copy_cost: {value: 1, origin: fitted}
moe.trtllm.nvlink_two_sided.combine.launch_latency: {value: 10 us, origin: fitted}
moe.trtllm.nvlink_two_sided.combine.peer_latency: {value: 1 us, origin: fitted}
moe.trtllm.nvlink_two_sided.combine.token_time: {value: 1 us, origin: fitted}
moe.trtllm.nvlink_two_sided.combine.block_bandwidth: {value: 20 GB/s, origin: fitted}
moe.trtllm.nvlink_two_sided.combine.link_efficiency: {value: 95%, origin: fitted}
moe.trtllm.nvlink_two_sided.combine.copy_cost: {value: 1, origin: fitted}
moe.trtllm.nvlink_one_sided.dispatch.launch_latency: {value: 10 us, origin: fitted}
moe.trtllm.nvlink_one_sided.dispatch.peer_latency: {value: 1 us, origin: fitted}
moe.trtllm.nvlink_one_sided.dispatch.token_time: {value: 1 us, origin: fitted}
moe.trtllm.nvlink_one_sided.dispatch.block_bandwidth: {value: 20 GB/s, origin: fitted}
moe.trtllm.nvlink_one_sided.dispatch.link_efficiency: {value: 95%, origin: fitted}
moe.trtllm.nvlink_one_sided.dispatch.copy_cost: {value: 1, origin: fitted}
moe.trtllm.nvlink_one_sided.combine.launch_latency: {value: 10 us, origin: fitted}
moe.trtllm.nvlink_one_sided.combine.peer_latency: {value: 1 us, origin: fitted}
moe.trtllm.nvlink_one_sided.combine.token_time: {value: 1 us, origin: fitted}
moe.trtllm.nvlink_one_sided.combine.block_bandwidth: {value: 20 GB/s, origin: fitted}
moe.trtllm.nvlink_one_sided.combine.link_efficiency: {value: 95%, origin: fitted}
moe.trtllm.nvlink_one_sided.combine.copy_cost: {value: 1, origin: fitted}
