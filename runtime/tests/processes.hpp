#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <functional>
#include <vector>

#include "runtime/include/nccl.h"

// Children whose failed expectations become their exit status.

/// The caller must not have used CUDA yet, since a context does not survive a fork.
inline pid_t fork_child(const std::function<void()>& work) {
  std::fflush(nullptr);
  if (const pid_t child = fork(); child != 0) return child;
  alarm(120);
  work();
  std::fflush(nullptr);
  _exit(testing::Test::HasFailure() ? 1 : 0);
}

inline void expect_success(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

struct ForkedRanks {
  ncclUniqueId id;
  std::vector<pid_t> children;

  void expect_success() const {
    for (const pid_t child : children) ::expect_success(child);
  }
};

/// Those from `first` on. The id is made last, since it starts a thread, and TSan cannot follow a fork of several.
inline ForkedRanks fork_with_id(int first, int ranks, const std::function<ncclUniqueId()>& make_id,
                                const std::function<void(const ncclUniqueId& id, int rank)>& body) {
  std::array<int, 2> ends{};
  EXPECT_EQ(pipe(ends.data()), 0);
  ForkedRanks forked{};
  constexpr ssize_t bytes = sizeof forked.id;
  for (int rank = first; rank < ranks; ++rank) {
    forked.children.push_back(fork_child([&] {
      ASSERT_EQ(read(ends[0], &forked.id, bytes), bytes);
      body(forked.id, rank);
    }));
  }
  forked.id = make_id();
  for (int rank = first; rank < ranks; ++rank) EXPECT_EQ(write(ends[1], &forked.id, bytes), bytes);
  for (const int end : ends) close(end);
  return forked;
}
