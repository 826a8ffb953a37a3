#include "runtime/group.hpp"

#include <future>
#include <map>
#include <utility>

#include "runtime/error.hpp"

namespace tutti {

Group& Group::of_this_thread() {
  thread_local Group group;
  return group;
}

void Group::defer(const void* rank, bool blocks, std::function<void()> call) {
  calls_.push_back({rank, blocks, std::move(call)});
}

void Group::fail(std::exception_ptr error) {
  if (!error_) error_ = std::move(error);
}

void Group::close() {
  if (!is_open()) throw RuntimeError(ncclInvalidUsage, "ncclGroupEnd has no matching ncclGroupStart");
  if (--depth_ > 0) return;
  const auto held = std::exchange(held_, {});
  const std::vector<Deferred> calls = std::exchange(calls_, {});
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));

  std::map<const void*, std::vector<const Deferred*>> blocking;
  for (const Deferred& deferred : calls) {
    if (deferred.blocks) {
      blocking[deferred.rank].push_back(&deferred);
    } else {
      deferred.call();
    }
  }
  std::vector<std::future<void>> ranks;
  for (const auto& entry : blocking) {
    const auto policy = blocking.size() == 1 ? std::launch::deferred : std::launch::async;
    ranks.push_back(std::async(policy, [&entry] {
      for (const Deferred* deferred : entry.second) deferred->call();
    }));
  }
  for (std::future<void>& rank : ranks) rank.get();
}

}  // namespace tutti
