#include <array>
#include <cstdio>
#include <system_error>

#include "algorithms/registry.hpp"
#include "models/names.hpp"
#include "runtime/communicator.hpp"
#include "runtime/environment.hpp"
#include "runtime/error.hpp"
#include "runtime/group.hpp"
#include "runtime/include/tutti.h"

struct ncclComm : tutti::Communicator {  // NOLINT(readability-identifier-naming): NCCL's name.
  using Communicator::Communicator;
};

namespace tutti {
namespace {

static_assert(ncclNumTypes == data_type_count && ncclNumOps == reduce_op_count);

thread_local std::array<char, 512> last_error{};

ncclResult_t remember(ncclResult_t result, const std::exception& error) {
  std::snprintf(last_error.data(), last_error.size(), "%s", error.what());
  return result;
}

/// No exception crosses the C API.
template <class Body>
ncclResult_t guarded(Body body) noexcept {
  try {
    body();
    return ncclSuccess;
  } catch (const RuntimeError& error) {
    return remember(error.result(), error);
  } catch (const InputError& error) {
    return remember(ncclInvalidUsage, error);
  } catch (const std::logic_error& error) {
    return remember(ncclInternalError, error);
  } catch (const std::exception& error) {
    return remember(ncclSystemError, error);
  }
}

/// For calls that can be part of a group.
template <class Body>
ncclResult_t groupable(Body body) noexcept {
  return guarded([&] {
    Group& group = Group::of_this_thread();
    try {
      body(group);
    } catch (const std::exception&) {
      if (group.is_open()) group.fail(std::current_exception());
      throw;
    }
  });
}

template <class T>
T& required(T* pointer, const char* what) {
  if (pointer == nullptr) throw RuntimeError(ncclInvalidArgument, "{} is null", what);
  return *pointer;
}

Communicator& communicator(ncclComm_t comm) {
  return required(comm, "the communicator");
}

/// The calling thread's GPU, or -1 for the host.
int choose_device() {
  constexpr std::array<std::string_view, 2> backends = {"host", "cuda"};
  const auto name = environment_text("TUTTI_BACKEND");
  if (!name) return current_cuda_device();
  return find_name("TUTTI_BACKEND", *name, backends) == 0 ? -1 : std::max(0, current_cuda_device());
}

void defer_init(Group& group, ncclComm_t* comm, int ranks, const ncclUniqueId& id, int rank, int device) {
  required(comm, "the place for the communicator") = nullptr;
  if (ranks < 1 || ranks > kernels::max_ranks || rank < 0 || rank >= ranks) {
    throw RuntimeError(ncclInvalidArgument, "rank {} of {}: there may be 1 to {} ranks, numbered from 0", rank, ranks,
                       kernels::max_ranks);
  }
  group.defer(comm, true, [=] {
    auto bootstrap = std::make_unique<Bootstrap>(id, ranks, rank);  // First, so that the other ranks hear of any failure.
    *comm = new ncclComm(device < 0 ? make_host_backend() : make_cuda_backend(device), std::move(bootstrap), {});
  });
}

/// Runs `body` as a group of its own, or as part of the caller's.
template <class Body>
ncclResult_t as_group(Body body) {
  ncclGroupStart();
  const ncclResult_t deferred = groupable(body);
  const ncclResult_t closed = ncclGroupEnd();
  return deferred == ncclSuccess ? closed : deferred;
}

struct Arguments {
  Collective collective;
  const void* input;
  void* output;
  std::size_t count;
  ncclDataType_t type;
  ncclRedOp_t op = ncclSum;
  int root = 0;
};

ncclResult_t collective(const Arguments& arguments, ncclComm_t comm, cudaStream_t stream) {
  return groupable([&](Group& group) {
    const auto type = static_cast<unsigned>(arguments.type);
    const auto op = static_cast<unsigned>(arguments.op);
    if (type >= data_type_count) throw RuntimeError(ncclInvalidArgument, "there is no data type {}", type);
    if (op >= reduce_op_count) throw RuntimeError(ncclInvalidArgument, "there is no operator {}", op);
    const Request request{
        {arguments.collective, static_cast<DataType>(type), static_cast<ReduceOp>(op), arguments.root, arguments.count},
        arguments.input,
        arguments.output,
        stream};
    communicator(comm).check(request);
    if (!group.is_open()) return comm->run(request);
    group.defer(comm, comm->launch_blocks(), [comm, request] { comm->run(request); });
  });
}

}  // namespace
}  // namespace tutti

using tutti::Collective;
using tutti::collective;
using tutti::communicator;
using tutti::Group;
using tutti::guarded;
using tutti::required;

ncclResult_t ncclGetVersion(int* version) {
  return guarded([&] { required(version, "the place for the version") = NCCL_VERSION_CODE; });
}

const char* ncclGetErrorString(ncclResult_t result) {
  constexpr std::array<const char*, ncclNumResults> meanings = {
      "no error",         "a CUDA call failed", "a system call failed", "internal error",
      "invalid argument", "invalid usage",      "another rank failed",  "still in progress"};
  return static_cast<std::size_t>(result) < meanings.size() ? meanings[result] : "unknown result";
}

const char* ncclGetLastError(ncclComm_t /*comm*/) {
  return tutti::last_error.data();
}

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  return guarded([&] { required(id, "the place for the id") = tutti::make_unique_id(); });
}

ncclResult_t ncclCommInitRank(ncclComm_t* comm, int ranks, ncclUniqueId id, int rank) {
  return tutti::as_group(
      [&](Group& group) { tutti::defer_init(group, comm, ranks, id, rank, tutti::choose_device()); });
}

ncclResult_t ncclCommInitAll(ncclComm_t* comms, int ranks, const int* devices) {
  return tutti::as_group([&](Group& group) {
    const ncclUniqueId id = tutti::make_unique_id();
    const bool on_host = tutti::choose_device() < 0;
    for (int rank = 0; rank < std::max(ranks, 1); ++rank) {
      const int device = devices == nullptr || ranks < 1 ? rank : devices[rank];
      if (!on_host && device < 0) throw tutti::RuntimeError(ncclInvalidArgument, "there is no GPU {}", device);
      tutti::defer_init(group, comms + rank, ranks, id, rank, on_host ? -1 : device);
    }
  });
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  if (comm == nullptr) return ncclSuccess;
  return guarded([&] {
    const std::shared_ptr<ncclComm> owner(comm);
    if (Group& group = Group::of_this_thread(); group.is_open()) return group.hold(owner);
    comm->drain();
  });
}

ncclResult_t ncclCommAbort(ncclComm_t comm) {
  if (comm != nullptr) comm->abort();
  return ncclCommDestroy(comm);
}

ncclResult_t ncclCommCount(ncclComm_t comm, int* ranks) {
  return guarded([&] { required(ranks, "the place for the count") = communicator(comm).ranks(); });
}

ncclResult_t ncclCommUserRank(ncclComm_t comm, int* rank) {
  return guarded([&] { required(rank, "the place for the rank") = communicator(comm).rank(); });
}

ncclResult_t ncclCommCuDevice(ncclComm_t comm, int* device) {
  return guarded([&] { required(device, "the place for the device") = communicator(comm).device(); });
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* error) {
  return guarded([&] {
    const tutti::Communicator& checked = communicator(comm);
    required(error, "the place for the error") = guarded([&] { checked.check_health(); });
  });
}

ncclResult_t ncclGroupStart() {
  Group::of_this_thread().open();
  return ncclSuccess;
}

ncclResult_t ncclGroupEnd() {
  return guarded([] { Group::of_this_thread().close(); });
}

ncclResult_t ncclAllReduce(const void* input, void* output, size_t count, ncclDataType_t type, ncclRedOp_t op,
                           ncclComm_t comm, cudaStream_t stream) {
  return collective({Collective::all_reduce, input, output, count, type, op}, comm, stream);
}

ncclResult_t ncclReduce(const void* input, void* output, size_t count, ncclDataType_t type, ncclRedOp_t op, int root,
                        ncclComm_t comm, cudaStream_t stream) {
  return collective({Collective::reduce, input, output, count, type, op, root}, comm, stream);
}

ncclResult_t ncclBroadcast(const void* input, void* output, size_t count, ncclDataType_t type, int root,
                           ncclComm_t comm, cudaStream_t stream) {
  return collective({Collective::broadcast, input, output, count, type, ncclSum, root}, comm, stream);
}

ncclResult_t ncclBcast(void* buffer, size_t count, ncclDataType_t type, int root, ncclComm_t comm,
                       cudaStream_t stream) {
  return ncclBroadcast(buffer, buffer, count, type, root, comm, stream);
}

ncclResult_t ncclAllGather(const void* input, void* output, size_t count, ncclDataType_t type, ncclComm_t comm,
                           cudaStream_t stream) {
  return collective({Collective::all_gather, input, output, count, type}, comm, stream);
}

ncclResult_t ncclReduceScatter(const void* input, void* output, size_t count, ncclDataType_t type, ncclRedOp_t op,
                               ncclComm_t comm, cudaStream_t stream) {
  return collective({Collective::reduce_scatter, input, output, count, type, op}, comm, stream);
}

ncclResult_t ncclAlltoAll(const void* input, void* output, size_t count, ncclDataType_t type, ncclComm_t comm,
                          cudaStream_t stream) {
  return collective({Collective::all_to_all, input, output, count, type}, comm, stream);
}

ncclResult_t ncclGather(const void* input, void* output, size_t count, ncclDataType_t type, int root, ncclComm_t comm,
                        cudaStream_t stream) {
  return collective({Collective::gather, input, output, count, type, ncclSum, root}, comm, stream);
}

ncclResult_t ncclScatter(const void* input, void* output, size_t count, ncclDataType_t type, int root, ncclComm_t comm,
                         cudaStream_t stream) {
  return collective({Collective::scatter, input, output, count, type, ncclSum, root}, comm, stream);
}

ncclResult_t tuttiSendRecv(const void* input, void* output, size_t count, ncclDataType_t type, ncclComm_t comm,
                           cudaStream_t stream) {
  return collective({Collective::sendrecv, input, output, count, type}, comm, stream);
}

ncclResult_t tuttiCommForce(ncclComm_t comm, tuttiChoice_t choice) {
  return guarded([&] {
    tutti::Constraints constraints;
    if (choice.algorithm != nullptr) constraints.algorithm = &tutti::find_algorithm(choice.algorithm);
    if (choice.protocol != nullptr) constraints.protocol = tutti::parse_name<tutti::Protocol>(choice.protocol);
    if (choice.channels != 0) constraints.channels = choice.channels;
    communicator(comm).force(constraints);
  });
}

ncclResult_t tuttiCommMaxChannels(ncclComm_t comm, int* channels) {
  return guarded([&] { required(channels, "the place for the count") = communicator(comm).max_channels(); });
}

ncclResult_t tuttiCommLastChoice(ncclComm_t comm, tuttiChoice_t* choice) {
  return guarded([&] {
    const std::optional<tutti::Choice> last = communicator(comm).last_choice();
    required(choice, "the place for the choice") =  // Names are views of whole string literals.
        last ? tuttiChoice_t{last->algorithm->name.data(), tutti::name_of(last->protocol).data(), last->channels}
             : tuttiChoice_t{};
  });
}

ncclResult_t tuttiCommBytesSent(ncclComm_t comm, int peer, unsigned long long* bytes) {
  return guarded([&] { required(bytes, "the place for the count") = communicator(comm).bytes_sent(peer); });
}
