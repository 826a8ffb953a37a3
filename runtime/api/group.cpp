#include "runtime/api/group.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "runtime/api/gpu.hpp"

namespace tutti {
namespace {

// A plain pointer, because static destructors call the library after a thread's own objects are gone.
thread_local Group* open_group = nullptr;

}  // namespace

Group* Group::current() {
  return open_group;
}

void Group::open() {
  if (open_group == nullptr) open_group = new Group;
  ++open_group->depth_;
}

ncclResult_t Group::close() {
  if (open_group == nullptr) throw RuntimeError(ncclInvalidUsage, "ncclGroupEnd has no matching ncclGroupStart");
  if (--open_group->depth_ > 0) return ncclSuccess;
  const std::unique_ptr<Group> group(std::exchange(open_group, nullptr));

  ncclResult_t result = ncclSuccess;
  std::optional<Failure> failure = group->refusal_ ? group->refusal_ : attempt([&] { result = group->run(); });
  for (const auto& handle : group->forming_) {
    if (failure && handle->stage() == Handle::Stage::forming) handle->fail(*failure);
  }
  for (const auto& handle : group->released_) {
    const auto trouble = attempt([&] { handle->release(); });
    if (!failure) failure = trouble;
  }
  if (failure) failure->raise();
  return result;
}

Group::Lane& Group::lane_of(Handle& handle) {
  const auto lane = std::ranges::find_if(lanes_, [&](const Lane& other) { return other.handle.get() == &handle; });
  return lane == lanes_.end() ? lanes_.emplace_back(Lane{handle.shared_from_this()}) : *lane;
}

void Group::add(Handle& handle, const Request& request) {
  lane_of(handle).requests.push_back(request);
}

void Group::add(Handle& handle, const Transfer& transfer) {
  lane_of(handle).transfers.push_back(transfer);
}

void Group::add_job(Handle& handle, std::function<void()> job) {
  lane_of(handle).jobs.push_back(std::move(job));
}

void Group::add_forming(Handle& handle, const std::shared_ptr<Handle>& formed, std::function<void()> job) {
  forms_ = true;
  if (formed) forming_.push_back(formed);
  add_job(handle, std::move(job));
}

void Group::refuse(Failure failure) {
  if (!refusal_) refusal_ = std::move(failure);
}

Seconds Group::simulate() {
  Seconds longest{};
  for (Lane& lane : lanes_) {
    std::array<Bytes, 2> each_way{};
    for (const Transfer& transfer : std::exchange(lane.transfers, {})) each_way[transfer.sends] += transfer.bytes;
    // Sends and receives share the rank's link, so they count as one shift of the larger total.
    const Call shift{.collective = Collective::sendrecv, .type = DataType::u8, .count = std::ranges::max(each_way)};
    lane.requests.push_back({shift});
    Seconds total{};
    for (const Request& request : std::exchange(lane.requests, {})) {
      if (request.call.count > 0) total += lane.handle->formed().estimate(request);
    }
    longest = std::max(longest, total);
  }
  return longest;
}

void Group::Lane::launch(std::size_t index) const {
  const std::size_t first = index * kernels::max_hop_calls;
  if (first >= requests.size()) return handle->formed().exchange(transfers);
  handle->formed().run(
      std::span(requests).subspan(first, std::min<std::size_t>(kernels::max_hop_calls, requests.size() - first)));
}

void Group::Lane::join_its_streams() const {
  if (requests.size() + transfers.size() < 2) return;
  std::vector<cudaStream_t> streams;
  const auto note = [&](cudaStream_t stream) {
    if (std::ranges::count(streams, stream) == 0) streams.push_back(stream);
  };
  for (const Request& request : requests) note(request.stream);
  for (const Transfer& transfer : transfers) note(transfer.stream);
  join_streams(handle->device(), streams);
}

void Group::Lane::run() const {
  for (std::size_t index = 0; index < launches(); ++index) launch(index);
  for (const auto& job : jobs) job();
}

// Kernels on one stream wait for each other, so every rank takes its communicators in the order of their ids. Ranks of
// one communicator take turns, or the first could fill its GPU's queue with kernels that wait for the second.
void Group::launch_on_gpus() {
  std::vector<Lane*> lanes;
  std::vector<std::array<std::uint64_t, 3>> order;
  for (Lane& lane : lanes_) {
    if (lane.launches() == 0 || lane.handle->formed().launch_blocks()) continue;
    for (std::size_t index = 0; index < lane.launches(); ++index) {
      order.push_back({lane.handle->job_id(), index, lanes.size()});
    }
    lanes.push_back(&lane);
  }
  std::ranges::sort(order);
  for (const Lane* lane : lanes) lane->join_its_streams();
  for (const auto& [job_id, index, lane] : order) lanes[lane]->launch(index);
  for (Lane* lane : lanes) {
    lane->join_its_streams();
    lane->requests.clear();
    lane->transfers.clear();
  }
}

void Group::run_together(std::span<const Lane> lanes) {
  if (lanes.size() == 1) return lanes.front().run();
  std::vector<std::optional<Failure>> failures(lanes.size());
  std::vector<std::jthread> threads(lanes.size());
  try {
    for (std::size_t index = 0; index < lanes.size(); ++index) {
      threads[index] = std::jthread([&lane = lanes[index], &failure = failures[index]] {
        move_thread_to(lane.handle->device());
        failure = attempt([&] { lane.run(); });
      });
    }
  } catch (const std::exception&) {  // The lanes that did start may be waiting for the others.
    for (const Lane& lane : lanes) lane.handle->abort();
    throw;
  }
  threads.clear();
  for (const bool hearsay_too : {false, true}) {  // The rank that failed knows more than those that it let down.
    for (const auto& failure : failures) {
      if (failure && (hearsay_too || failure->result != ncclRemoteError)) failure->raise();
    }
  }
}

ncclResult_t Group::run() {
  if (forms_ && std::ranges::any_of(lanes_, &Lane::launches)) {
    throw RuntimeError(ncclInvalidUsage, "one group cannot both make communicators and move data");
  }
  launch_on_gpus();

  ncclResult_t result = ncclSuccess;
  std::vector<Lane> awaited;
  for (Lane& lane : lanes_) {
    if (lane.launches() == 0 && lane.jobs.empty()) continue;
    Handle& handle = *lane.handle;
    if (handle.config().blocking) {
      awaited.push_back(std::move(lane));
    } else {
      handle.start([lane] { lane.run(); });
      if (std::ranges::count(released_, lane.handle) == 0) result = ncclInProgress;
    }
  }
  run_together(awaited);
  return result;
}

ncclResult_t grouped(const std::function<void(Group&)>& body) noexcept {
  return guarded([&] {
    Group::open();
    const auto refusal = attempt([&] { body(*open_group); });
    if (refusal) open_group->refuse(*refusal);
    const ncclResult_t result = Group::close();
    if (refusal) refusal->raise();
    return result;
  });
}

}  // namespace tutti

using namespace tutti;

ncclResult_t ncclGroupStart() {
  return guarded(Group::open);
}
TUTTI_ALIAS(ncclGroupStart);

ncclResult_t ncclGroupEnd() {
  return guarded(Group::close);
}
TUTTI_ALIAS(ncclGroupEnd);

ncclResult_t ncclGroupSimulateEnd(ncclSimInfo_t* info) {
  return guarded([&] {
    Group* group = Group::current();
    if (group == nullptr || !group->is_outermost()) return Group::close();
    const auto refusal = attempt([&] {
      ncclSimInfo_t answer = read_versioned(required(info, "the place for the estimate"),
                                            ncclSimInfo_t NCCL_SIM_INFO_INITIALIZER, "NCCL_SIM_INFO_INITIALIZER");
      answer.estimatedTime = std::chrono::duration<float, std::micro>(group->simulate()).count();
      std::memcpy(info, &answer, std::min(answer.size, sizeof answer));
    });
    if (refusal) group->refuse(*refusal);
    return Group::close();
  });
}
TUTTI_ALIAS(ncclGroupSimulateEnd);
