// The grid's collectives on host memory, each as the one MPI call that does it. The ranks are mpirun's processes.
#include <dlfcn.h>
#include <mpi.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "validation/peers/peer_errors.hpp"

namespace tutti {
namespace {

/// Looks only in this library and those that it links, since SimGrid gives the program MPI's names too.
void* find_in_own_mpi(const char* name) {
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(&find_in_own_mpi), &own);
  return dlsym(dlopen(own.dli_fname, RTLD_NOW | RTLD_NOLOAD), name);
}

#define OWN_MPI(name)                                                                          \
  [] {                                                                                         \
    static auto* const function = reinterpret_cast<decltype(&(name))>(find_in_own_mpi(#name)); \
    return function;                                                                           \
  }()

/// Every communicator is MPI_COMM_WORLD, whose errors end the job.
struct World {
  World() {
    OWN_MPI(MPI_Init)(nullptr, nullptr);
    OWN_MPI(MPI_Comm_rank)(MPI_COMM_WORLD, &rank);
    OWN_MPI(MPI_Comm_size)(MPI_COMM_WORLD, &ranks);
  }
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World() {
    if (!aborted) OWN_MPI(MPI_Finalize)();
  }

  int rank = 0;
  int ranks = 0;
  bool aborted = false;
};

int open_groups = 0;
std::vector<MPI_Request> requests;

World& world_of(ncclComm_t comm) {
  return *reinterpret_cast<World*>(comm);
}

/// Hands `call` MPI's count, type and operator.
template <class Call>
ncclResult_t translated(size_t count, ncclDataType_t type, ncclRedOp_t op, Call call) {
  const std::array types = {MPI_INT8_T,   MPI_UINT8_T,       MPI_INT32_T, MPI_UINT32_T, MPI_INT64_T,
                            MPI_UINT64_T, MPI_DATATYPE_NULL, MPI_FLOAT,   MPI_DOUBLE};
  const std::array ops = {MPI_SUM, MPI_PROD, MPI_MAX, MPI_MIN};
  if (type > ncclFloat64 || type == ncclFloat16) return refuse_call("MPI has no floats of 16 or 8 bits");
  if (op > ncclMin) return refuse_call("MPI has no average");
  if (count > INT_MAX) return refuse_call("MPI takes fewer than 2^31 elements");
  call(static_cast<int>(count), types.at(type), ops.at(op));
  return ncclSuccess;
}

void complete_transfers() {
  if (open_groups > 0) return;
  OWN_MPI(MPI_Waitall)(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  requests.clear();
}

}  // namespace
}  // namespace tutti

using namespace tutti;

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  *id = {};
  return ncclSuccess;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t* comm, int ranks, ncclUniqueId /*id*/, int rank,
                                    ncclConfig_t* /*config*/) {
  const char* const misuse = "the ranks must be the processes of mpirun";
  if (std::getenv("OMPI_COMM_WORLD_SIZE") == nullptr && std::getenv("PMI_SIZE") == nullptr) return refuse_call(misuse);
  static World world;
  if (world.rank != rank || world.ranks != ranks) return refuse_call(misuse);
  *comm = reinterpret_cast<ncclComm_t>(&world);
  return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t /*comm*/) {
  return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t comm) {
  world_of(comm).aborted = true;
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void* input, void* output, size_t count, ncclDataType_t type, ncclRedOp_t op,
                           ncclComm_t /*comm*/, cudaStream_t /*stream*/) {
  return translated(count, type, op, [&](int length, MPI_Datatype element, MPI_Op reduction) {
    OWN_MPI(MPI_Allreduce)(input, output, length, element, reduction, MPI_COMM_WORLD);
  });
}

ncclResult_t ncclReduceScatter(const void* input, void* output, size_t count, ncclDataType_t type, ncclRedOp_t op,
                               ncclComm_t /*comm*/, cudaStream_t /*stream*/) {
  return translated(count, type, op, [&](int length, MPI_Datatype element, MPI_Op reduction) {
    OWN_MPI(MPI_Reduce_scatter_block)(input, output, length, element, reduction, MPI_COMM_WORLD);
  });
}

ncclResult_t ncclAllGather(const void* input, void* output, size_t count, ncclDataType_t type, ncclComm_t /*comm*/,
                           cudaStream_t /*stream*/) {
  return translated(count, type, ncclSum, [&](int length, MPI_Datatype element, MPI_Op /*reduction*/) {
    OWN_MPI(MPI_Allgather)(input, length, element, output, length, element, MPI_COMM_WORLD);
  });
}

ncclResult_t ncclAlltoAll(const void* input, void* output, size_t count, ncclDataType_t type, ncclComm_t /*comm*/,
                          cudaStream_t /*stream*/) {
  return translated(count, type, ncclSum, [&](int length, MPI_Datatype element, MPI_Op /*reduction*/) {
    OWN_MPI(MPI_Alltoall)(input, length, element, output, length, element, MPI_COMM_WORLD);
  });
}

/// MPI's has one buffer, so the root copies its own output, once the others have theirs under way.
ncclResult_t ncclBroadcast(const void* input, void* output, size_t count, ncclDataType_t type, int root,
                           ncclComm_t comm, cudaStream_t /*stream*/) {
  return translated(count, type, ncclSum, [&](int length, MPI_Datatype element, MPI_Op /*reduction*/) {
    const bool is_root = world_of(comm).rank == root;
    OWN_MPI(MPI_Bcast)(is_root ? const_cast<void*>(input) : output, length, element, root, MPI_COMM_WORLD);
    if (!is_root) return;
    int element_bytes = 0;
    OWN_MPI(MPI_Type_size)(element, &element_bytes);
    std::memmove(output, input, count * element_bytes);
  });
}

ncclResult_t ncclSend(const void* input, size_t count, ncclDataType_t type, int peer, ncclComm_t /*comm*/,
                      cudaStream_t /*stream*/) {
  return translated(count, type, ncclSum, [&](int length, MPI_Datatype element, MPI_Op /*reduction*/) {
    OWN_MPI(MPI_Isend)(input, length, element, peer, 0, MPI_COMM_WORLD, &requests.emplace_back());
    complete_transfers();
  });
}

ncclResult_t ncclRecv(void* output, size_t count, ncclDataType_t type, int peer, ncclComm_t /*comm*/,
                      cudaStream_t /*stream*/) {
  return translated(count, type, ncclSum, [&](int length, MPI_Datatype element, MPI_Op /*reduction*/) {
    OWN_MPI(MPI_Irecv)(output, length, element, peer, 0, MPI_COMM_WORLD, &requests.emplace_back());
    complete_transfers();
  });
}

ncclResult_t ncclGroupStart() {
  ++open_groups;
  return ncclSuccess;
}

ncclResult_t ncclGroupEnd() {
  --open_groups;
  complete_transfers();
  return ncclSuccess;
}
