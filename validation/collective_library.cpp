#include "validation/collective_library.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "models/error.hpp"

namespace tutti {
namespace {

void* load(const std::string& path) {
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw InputError("cannot load {}", dlerror());
  return handle;
}

}  // namespace

CollectiveLibrary::CollectiveLibrary(const std::string& path) : path_(path), handle_(load(path)) {}

CollectiveLibrary CollectiveLibrary::own() {
  return CollectiveLibrary(std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() /
                           "lib/libtutti.so");
}

void* CollectiveLibrary::find(const char* name) const {
  return dlsym(handle_, name);
}

void* CollectiveLibrary::symbol(const char* name) const {
  void* address = find(name);
  if (address == nullptr) lacks(name);
  return address;
}

void CollectiveLibrary::lacks(const char* name) const {
  throw InputError("{} has no {}; it needs the C API of NCCL 2.28 or later", path_, name);
}

template <class Function, class... Arguments>
void CollectiveLibrary::invoke(const Entry<Function>& function, Arguments... arguments) const {
  if (function.address == nullptr) lacks(function.name);
  check(function.address(arguments...));
}

std::string CollectiveLibrary::version() const {
  int code = 0;
  check(TUTTI_FUNCTION(*this, ncclGetVersion)(&code));
  return fmt::format("{}.{}.{}", code / 10000, code / 100 % 100, code % 100);
}

void CollectiveLibrary::check(ncclResult_t result) const {
  if (result == ncclSuccess) return;
  const std::string detail = TUTTI_FUNCTION(*this, ncclGetLastError)(nullptr);
  const std::string message = fmt::format("{}: {}", std::filesystem::path(path_).filename().string(),
                                          detail.empty() ? TUTTI_FUNCTION(*this, ncclGetErrorString)(result) : detail);
  if (result == ncclInvalidUsage || result == ncclInvalidArgument) throw Refusal(message);
  throw LibraryError(message);
}

void CollectiveLibrary::call(const Call& call, const void* input, void* output, ncclComm_t comm,
                             cudaStream_t stream) const {
  const auto type = static_cast<ncclDataType_t>(call.type);
  const auto op = static_cast<ncclRedOp_t>(call.op);
  switch (call.collective) {
    case Collective::all_reduce:
      return invoke(all_reduce_, input, output, call.count, type, op, comm, stream);
    case Collective::all_gather:
      return invoke(all_gather_, input, output, call.count, type, comm, stream);
    case Collective::reduce_scatter:
      return invoke(reduce_scatter_, input, output, call.count, type, op, comm, stream);
    case Collective::all_to_all:
      return invoke(all_to_all_, input, output, call.count, type, comm, stream);
    case Collective::broadcast:
      return invoke(broadcast_, input, output, call.count, type, call.root, comm, stream);
    case Collective::reduce:
      return invoke(reduce_, input, output, call.count, type, op, call.root, comm, stream);
    case Collective::gather:
      return invoke(gather_, input, output, call.count, type, call.root, comm, stream);
    case Collective::scatter:
      return invoke(scatter_, input, output, call.count, type, call.root, comm, stream);
    case Collective::sendrecv:
      return invoke(send_recv_, input, output, call.count, type, comm, stream);
  }
}

void CollectiveLibrary::exchange(const Call& call, const void* input, int to, void* output, int from, ncclComm_t comm,
                                 cudaStream_t stream) const {
  const auto type = static_cast<ncclDataType_t>(call.type);
  start_group();
  invoke(send_, input, call.count, type, to, comm, stream);
  invoke(receive_, output, call.count, type, from, comm, stream);
  end_group();
}

void CollectiveLibrary::send(std::span<const std::byte> message, int to, ncclComm_t comm, cudaStream_t stream) const {
  if (!message.empty()) invoke(send_, message.data(), message.size(), ncclUint8, to, comm, stream);
}

void CollectiveLibrary::receive(std::span<std::byte> message, int from, ncclComm_t comm, cudaStream_t stream) const {
  if (!message.empty()) invoke(receive_, message.data(), message.size(), ncclUint8, from, comm, stream);
}

void CollectiveLibrary::start_group() const {
  invoke(group_start_);
}

void CollectiveLibrary::end_group() const {
  invoke(group_end_);
}

}  // namespace tutti
