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

CollectiveLibrary::CollectiveLibrary(const std::string& path)
    : path_(path),
      handle_(load(path)),
      all_reduce_(TUTTI_FUNCTION(*this, ncclAllReduce)),
      all_gather_(TUTTI_FUNCTION(*this, ncclAllGather)),
      reduce_scatter_(TUTTI_FUNCTION(*this, ncclReduceScatter)),
      all_to_all_(TUTTI_FUNCTION(*this, ncclAlltoAll)),
      broadcast_(TUTTI_FUNCTION(*this, ncclBroadcast)),
      reduce_(TUTTI_FUNCTION(*this, ncclReduce)),
      gather_(TUTTI_FUNCTION(*this, ncclGather)),
      scatter_(TUTTI_FUNCTION(*this, ncclScatter)),
      send_recv_(reinterpret_cast<decltype(&tuttiSendRecv)>(dlsym(handle_, "tuttiSendRecv"))) {}

CollectiveLibrary CollectiveLibrary::own() {
  return CollectiveLibrary(std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() /
                           "lib/libtutti.so");
}

void* CollectiveLibrary::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) throw InputError("{} has no {}; it needs the C API of NCCL 2.28 or later", path_, name);
  return address;
}

std::string CollectiveLibrary::version() const {
  int code = 0;
  check(TUTTI_FUNCTION(*this, ncclGetVersion)(&code));
  return fmt::format("{}.{}.{}", code / 10000, code / 100 % 100, code % 100);
}

void CollectiveLibrary::check(ncclResult_t result) const {
  if (result == ncclSuccess) return;
  const std::string detail = TUTTI_FUNCTION(*this, ncclGetLastError)(nullptr);
  throw std::runtime_error(fmt::format("{}: {}", std::filesystem::path(path_).filename().string(),
                                       detail.empty() ? TUTTI_FUNCTION(*this, ncclGetErrorString)(result) : detail));
}

void CollectiveLibrary::call(const Call& call, const void* input, void* output, ncclComm_t comm,
                             cudaStream_t stream) const {
  const auto type = static_cast<ncclDataType_t>(call.type);
  const auto op = static_cast<ncclRedOp_t>(call.op);
  switch (call.collective) {
    case Collective::all_reduce:
      return check(all_reduce_(input, output, call.count, type, op, comm, stream));
    case Collective::all_gather:
      return check(all_gather_(input, output, call.count, type, comm, stream));
    case Collective::reduce_scatter:
      return check(reduce_scatter_(input, output, call.count, type, op, comm, stream));
    case Collective::all_to_all:
      return check(all_to_all_(input, output, call.count, type, comm, stream));
    case Collective::broadcast:
      return check(broadcast_(input, output, call.count, type, call.root, comm, stream));
    case Collective::reduce:
      return check(reduce_(input, output, call.count, type, op, call.root, comm, stream));
    case Collective::gather:
      return check(gather_(input, output, call.count, type, call.root, comm, stream));
    case Collective::scatter:
      return check(scatter_(input, output, call.count, type, call.root, comm, stream));
    case Collective::sendrecv:
      if (send_recv_ == nullptr) throw InputError("sendrecv can be timed only in Tutti, not in {}", path_);
      return check(send_recv_(input, output, call.count, type, comm, stream));
  }
}

}  // namespace tutti
