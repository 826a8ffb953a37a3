#include "runtime/api/handle.hpp"

#include <utility>

#include "runtime/api/gpu.hpp"
#include "runtime/api/remains.hpp"
#include "runtime/log.hpp"

namespace tutti {

Handle::~Handle() {
  if (!communicator_) return;
  guarded([this] { was_aborted_on_a_gpu() ? dispose_of(std::move(communicator_)) : free_remains(); });
}

std::shared_ptr<Handle> Handle::create(int device, const Config& config) {
  auto handle = std::make_shared<Handle>(device, config);
  handle->self_ = handle;
  return handle;
}

void Handle::raise_failure() {
  const std::lock_guard lock(state_mutex_);
  if (failure_) failure_->raise();
}

Communicator& Handle::formed() {
  if (stage_ != Stage::forming) return *communicator_;
  raise_failure();
  throw RuntimeError(ncclInvalidArgument,
                     "the communicator is not formed yet: end its group, or wait for ncclCommGetAsyncError to give "
                     "ncclSuccess");
}

Communicator& Handle::idle() {
  Communicator& communicator = formed();
  if (!is_busy()) return communicator;
  throw RuntimeError(ncclInvalidArgument,
                     "an earlier call is in progress: wait for ncclCommGetAsyncError to give ncclSuccess");
}

Communicator& Handle::working() {
  set_log_device(device_);
  Communicator& communicator = idle();
  const Stage stage = stage_;
  if (stage == Stage::working) return communicator;
  if (stage == Stage::stopped) throw RuntimeError(ncclInvalidUsage, "ncclCommShrink has stopped the communicator");
  throw RuntimeError(ncclInvalidUsage, "the communicator was {}", stage == Stage::revoked ? "revoked" : "finalized");
}

void Handle::form(const std::function<std::unique_ptr<Bootstrap>()>& meet) {
  set_log_device(device_);
  const auto failure = attempt([&] {
    auto bootstrap = meet();  // First, so that the other ranks hear of any failure.
    const std::uint64_t job_id = bootstrap->job_id();
    CommunicatorOptions options = config_.options;
    options.handle = this;
    auto communicator = std::make_unique<Communicator>(device_ < 0 ? make_host_backend() : make_cuda_backend(device_),
                                                       std::move(bootstrap), options);
    const std::lock_guard lock(state_mutex_);
    if (*cancel_) throw RuntimeError(ncclInvalidUsage, "the communicator was aborted");
    communicator_ = std::move(communicator);
    job_id_ = job_id;
    stage_ = Stage::working;
  });
  if (!failure) return;
  fail(*failure);
  failure->raise();
}

void Handle::fail(const Failure& failure) {
  const std::lock_guard lock(state_mutex_);
  if (!failure_) failure_ = failure;
}

void Handle::add_child(const std::shared_ptr<Handle>& child) {
  const std::lock_guard lock(state_mutex_);
  std::erase_if(children_, [](const std::weak_ptr<Handle>& other) { return other.expired(); });
  children_.push_back(child);
}

void Handle::start(std::function<void()> job) {
  const std::lock_guard lock(helper_mutex_);
  if (!self_) throw RuntimeError(ncclInvalidUsage, "the communicator was destroyed or aborted");
  ++background_jobs_;
  try {
    helper_ = std::jthread([this, job = std::move(job), earlier = std::move(helper_)]() mutable {
      earlier = {};
      move_thread_to(device_);
      guarded([&] {
        const auto failure = attempt(std::exchange(job, nullptr));
        if (!failure) return;
        fail(*failure);
        failure->raise();
      });
      --background_jobs_;
    });
  } catch (const std::exception&) {
    --background_jobs_;
    throw;
  }
}

ncclResult_t Handle::poll() {
  if (is_busy()) return ncclInProgress;
  const Stage stage = stage_;
  raise_failure();
  if (stage == Stage::forming) return ncclInProgress;
  if (stage == Stage::working) communicator_->check_health();
  return ncclSuccess;
}

void Handle::stop(Stage stage) {
  Communicator& communicator = formed();
  stage_ = stage;
  communicator.abort();
}

void Handle::settle() {
  communicator_->drain();
  const std::lock_guard lock(state_mutex_);
  failure_.reset();
}

void Handle::abort() {
  const std::lock_guard lock(state_mutex_);
  *cancel_ = true;
  if (communicator_) {
    communicator_->abort();
    communicator_->bootstrap().cancel();
  }
  for (const std::weak_ptr<Handle>& weak : children_) {
    const std::shared_ptr<Handle> child = weak.lock();
    if (!child) continue;
    const std::lock_guard child_lock(child->state_mutex_);
    if (child->stage_ == Stage::forming) *child->cancel_ = true;
  }
}

void Handle::release() {
  std::shared_ptr<Handle> self;
  {
    const std::lock_guard lock(helper_mutex_);
    self = std::move(self_);
    helper_ = {};
  }
  if (stage_ == Stage::forming) return;
  if (!was_aborted_on_a_gpu()) return communicator_->drain();
  see_out(communicator_);
}

}  // namespace tutti
