#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <functional>
#include <numeric>
#include <thread>
#include <vector>

#include "runtime/bootstrap.hpp"
#include "runtime/tests/error_of.hpp"
#include "runtime/tests/scoped_variable.hpp"

namespace tutti {

class Meeting : public testing::Test {
 protected:
  ScopedVariable interface { "NCCL_SOCKET_IFNAME", "lo" };
  ScopedVariable timeout{"TUTTI_INIT_TIMEOUT", "60"};
};

inline void in_parallel(int count, const std::function<void(int)>& body) {
  std::vector<std::jthread> threads;
  for (int index = 0; index < count; ++index)
    threads.emplace_back([&body, index] { EXPECT_THAT(error_of([&] { body(index); }), is_error(ncclSuccess)); });
}

inline std::vector<int> up_to(int count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

inline void expect_everyone(Bootstrap& bootstrap) {
  EXPECT_EQ(bootstrap.all_gather(bootstrap.rank()), up_to(bootstrap.ranks()));
}

inline std::vector<std::unique_ptr<Bootstrap>> meet(int ranks, const ncclUniqueId& id = make_unique_id()) {
  std::vector<std::unique_ptr<Bootstrap>> all(ranks);
  in_parallel(ranks, [&](int rank) { all[rank] = std::make_unique<Bootstrap>(id, ranks, rank); });
  return all;
}

inline std::ptrdiff_t open_descriptors() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

/// Runs `body` in a process of its own, whose failed expectations become this one's.
class Child {
 public:
  explicit Child(const std::function<void()>& body) : pid_(fork()) {
    if (pid_ != 0) return;
    EXPECT_THAT(error_of(body), is_error(ncclSuccess));
    std::fflush(stdout);
    _exit(testing::Test::HasFailure() ? 1 : 0);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    int status = -1;
    waitpid(pid_, &status, 0);
    EXPECT_EQ(status, 0);
  }

 private:
  pid_t pid_;
};

}  // namespace tutti
