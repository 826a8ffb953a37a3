#pragma once

#include <filesystem>
#include <functional>
#include <numeric>
#include <thread>
#include <vector>

#include "runtime/bootstrap.hpp"
#include "runtime/tests/error_of.hpp"
#include "runtime/tests/processes.hpp"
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

inline void in_a_process(const std::function<void()>& body) {
  expect_success(fork_child([&] { EXPECT_THAT(error_of(body), is_error(ncclSuccess)); }));
}

inline void in_processes(int ranks, const std::function<void(const ncclUniqueId&, int)>& body) {
  const auto run = [&](const ncclUniqueId& id, int rank) {
    EXPECT_THAT(error_of([&] { body(id, rank); }), is_error(ncclSuccess));
  };
  const auto make_id = [] { return make_unique_id(); };
  fork_with_id(0, ranks, make_id, run).expect_success();
}

}  // namespace tutti
