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
inline pid_t fork_rank(const ncclUniqueId& id, int ranks, int rank, const RankBody& body) {
  std::fflush(nullptr);
  if (const pid_t child = fork(); child != 0) return child;
  alarm(120);
  run_rank(id, ranks, rank, body);
  std::fflush(nullptr);
  _exit(testing::Test::HasFailure() ? 1 : 0);
}

inline void on_processes(int ranks, const RankBody& body) {
  const ncclUniqueId id = unique_id();
  for (int rank = 0; rank < ranks; ++rank) fork_rank(id, ranks, rank, body);
  for (int rank = 0, status = 0; rank < ranks; ++rank) EXPECT_TRUE(wait(&status) > 0 && status == 0) << status;
}

class OnTheHost : public testing::Test {
 protected:
  void SetUp() override { setenv("TUTTI_BACKEND", "host", 1); }
};

/// Sets an environment variable, and unsets it afterwards.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const char* value) : name_(name) { setenv(name, value, 1); }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() { unsetenv(name_); }

 private:
  const char* name_;
};
