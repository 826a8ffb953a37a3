#include "runtime/api/remains.hpp"

#include <future>
#include <list>
#include <thread>
#include <utility>

#include "runtime/api/boundary.hpp"
#include "runtime/api/gpu.hpp"

namespace tutti {
namespace {

using Remains = std::list<std::shared_ptr<Communicator>>;

constexpr std::chrono::seconds patience_of_an_abort(3);

// Neither has a destructor, since programs end communicators while they exit.
constinit std::mutex remains_mutex;
constinit Remains* remains = nullptr;

void run_with_patience(int device, std::function<void()> job) {
  std::promise<void> done;
  const std::future<void> end = done.get_future();
  std::thread([device, job = std::move(job), done = std::move(done)]() mutable {
    move_thread_to(device);
    guarded(std::exchange(job, nullptr));
    done.set_value();
  }).detach();
  end.wait_for(patience_of_an_abort);
}

/// One whose kernels have ended.
std::shared_ptr<Communicator> take_from_remains() {
  const std::lock_guard lock(remains_mutex);
  if (remains == nullptr || Health::is_any_kernel_stuck()) return nullptr;
  const auto found = std::ranges::find_if(*remains, [](const auto& kept) { return kept.use_count() == 1; });
  if (found == remains->end()) return nullptr;
  std::shared_ptr<Communicator> taken = std::move(*found);
  remains->erase(found);
  if (remains->empty()) delete std::exchange(remains, nullptr);
  return taken;
}

}  // namespace

void see_out(std::shared_ptr<Communicator> aborted) {
  const int device = aborted->device();
  run_with_patience(device, [aborted = std::move(aborted)] { aborted->leave(); });
}

void dispose_of(std::shared_ptr<Communicator> aborted) {
  {
    const std::lock_guard lock(remains_mutex);
    if (remains == nullptr) remains = new Remains;
    remains->push_back(std::move(aborted));
  }
  free_remains();
}

void free_remains() {
  while (std::shared_ptr<Communicator> next = take_from_remains()) {
    const int device = next->device();
    run_with_patience(device, [last = std::move(next)]() mutable { last.reset(); });
  }
}

}  // namespace tutti
