schema: 1
library: nccl
basis: predicted
system: {topology: mine, device: H100, gpus_per_node: 8, shares_device: true}
calls: {dtype: half, op: max, root: 1, graph: true, direct: false}
jobs:
  - ranks: 8
    nodes: 1
    collectives:
      all_reduce:
        - {from: 0, to: 64K, algo: tree, proto: ll, channels: 2, chunk: 4K, at: 1K, time_us: 9.5, reason: "few hops",
           runner_up: &ring {algo: ring, proto: ll128, margin: 2.5%}, unstable: {from: 1K, to: 2K, cause: a tie}}
        - {from: 1M, to: max, algo: nvls_tree, proto: simple, runner_up: *ring}
curves:
  - {ranks: 8, nodes: 1, collectives: {all_reduce: [{time_us: "1K=9.5 2K=10"}]}}
