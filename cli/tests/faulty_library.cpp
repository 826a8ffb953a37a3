// Tutti, except that on every rank but 0 an all-reduce of floats ends late and with one wrong element, and
// that rank 1 sends bytes with a wrong first one.
#include <dlfcn.h>

#include <chrono>
#include <thread>

#include "runtime/include/nccl.h"

namespace {

void* in_tutti(const char* name) {
  static void* const tutti = dlopen(TUTTI_LIBRARY, RTLD_NOW);
  return dlsym(tutti, name);
}

}  // namespace

ncclResult_t ncclSend(const void* input, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
  int rank = 0;
  ncclCommUserRank(comm, &rank);
  if (rank == 1 && type == ncclUint8) *static_cast<char*>(const_cast<void*>(input)) = 'x';
  return reinterpret_cast<decltype(&ncclSend)>(in_tutti("ncclSend"))(input, count, type, peer, comm, stream);
}

ncclResult_t ncclAllReduce(const void* input, void* output, size_t count, ncclDataType_t type, ncclRedOp_t op,
                           ncclComm_t comm, cudaStream_t stream) {
  const auto real = reinterpret_cast<decltype(&ncclAllReduce)>(in_tutti("ncclAllReduce"));
  const ncclResult_t result = real(input, output, count, type, op, comm, stream);
  int rank = 0;
  ncclCommUserRank(comm, &rank);
  if (rank != 0) {
    *static_cast<float*>(output) = 0.5F;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return result;
}
