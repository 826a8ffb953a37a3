#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <functional>
#include <thread>
#include <vector>

#include "runtime/include/tutti.h"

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

/// The caller must not have used CUDA yet, since a context does not survive a fork.
inline pid_t fork_child(const std::function<void()>& work) {
  std::fflush(nullptr);
  if (const pid_t child = fork(); child != 0) return child;
  alarm(120);
  work();
  std::fflush(nullptr);
  _exit(testing::Test::HasFailure() ? 1 : 0);
}

struct ForkedRanks {
  ncclUniqueId id;
  std::vector<pid_t> children;
};

/// Those from `first` on. The id is made last, since it starts a thread, and TSan cannot follow a fork of several.
inline ForkedRanks fork_ranks(int first, int ranks, const RankBody& body,
                              const std::function<void(int rank)>& prepare = {}) {
  int ends[2];
  EXPECT_EQ(pipe(ends), 0);
  ForkedRanks forked{};
  constexpr ssize_t bytes = sizeof forked.id;
  for (int rank = first; rank < ranks; ++rank) {
    forked.children.push_back(fork_child([&] {
      ASSERT_EQ(read(ends[0], &forked.id, bytes), bytes);
      if (prepare) prepare(rank);
      run_rank(forked.id, ranks, rank, body);
    }));
  }
  forked.id = unique_id();
  for (int rank = first; rank < ranks; ++rank) EXPECT_EQ(write(ends[1], &forked.id, bytes), bytes);
  for (const int end : ends) close(end);
  return forked;
}

/// Each process calls `prepare` before it joins.
inline void on_prepared_processes(int ranks, const RankBody& body, const std::function<void(int rank)>& prepare) {
  fork_ranks(0, ranks, body, prepare);
  for (int rank = 0, status = 0; rank < ranks; ++rank) EXPECT_TRUE(wait(&status) > 0 && status == 0) << status;
}

inline void on_processes(int ranks, const RankBody& body) {
  on_prepared_processes(ranks, body, {});
}

class OnTheHost : public testing::Test {
 protected:
  void SetUp() override { setenv("TUTTI_BACKEND", "host", 1); }
};
