#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <thread>
#include <vector>

#include "runtime/include/tutti.h"
#include "runtime/tests/processes.hpp"

#define ASSERT_NCCL(call) ASSERT_EQ(call, ncclSuccess) << ncclGetLastError(nullptr)

using RankBody = std::function<void(int rank, ncclComm_t comm)>;

inline void run_rank(const ncclUniqueId& id, int ranks, int rank, const RankBody& body) {
  ncclComm_t comm = nullptr;
  ASSERT_NCCL(ncclCommInitRank(&comm, ranks, id, rank));
  body(rank, comm);
  ASSERT_NCCL(ncclCommDestroy(comm));
}

inline ncclUniqueId unique_id() {
  ncclUniqueId id{};
  EXPECT_EQ(ncclGetUniqueId(&id), ncclSuccess) << ncclGetLastError(nullptr);
  return id;
}

inline void on_threads(int ranks, const RankBody& body) {
  const ncclUniqueId id = unique_id();
  std::vector<std::jthread> threads(ranks);
  for (int rank = 0; rank < ranks; ++rank) threads[rank] = std::jthread(run_rank, id, ranks, rank, body);
}

inline ForkedRanks fork_ranks(int first, int ranks, const RankBody& body,
                              const std::function<void(int rank)>& prepare = {}) {
  return fork_with_id(first, ranks, unique_id, [&](const ncclUniqueId& id, int rank) {
    if (prepare) prepare(rank);
    run_rank(id, ranks, rank, body);
  });
}

/// Each process calls `prepare` before it joins.
inline void on_prepared_processes(int ranks, const RankBody& body, const std::function<void(int rank)>& prepare) {
  fork_ranks(0, ranks, body, prepare).expect_success();
}

inline void on_processes(int ranks, const RankBody& body) {
  on_prepared_processes(ranks, body, {});
}

class OnTheHost : public testing::Test {
 protected:
  void SetUp() override { setenv("TUTTI_BACKEND", "host", 1); }
};
