// Tutti, except that on every rank but 0 an all-reduce of floats ends late and with one wrong element.
#include <dlfcn.h>

#include <chrono>
#include <thread>

#include "runtime/include/nccl.h"

ncclResult_t ncclAllReduce(const void* input, void* output, size_t count, ncclDataType_t type, ncclRedOp_t op,
                           ncclComm_t comm, cudaStream_t stream) {
  static void* const tutti = dlopen(TUTTI_LIBRARY, RTLD_NOW);
  const auto real = reinterpret_cast<decltype(&ncclAllReduce)>(dlsym(tutti, "ncclAllReduce"));
  const ncclResult_t result = real(input, output, count, type, op, comm, stream);
  int rank = 0;
  ncclCommUserRank(comm, &rank);
  if (rank != 0) {
    *static_cast<float*>(output) = 0.5F;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return result;
}
