// The calls that move data, and the operators that they take.
#include "models/names.hpp"
#include "runtime/api/group.hpp"
#include "runtime/include/rccl/rccl.h"
#include "runtime/include/tutti.h"

namespace tutti {
namespace {

static_assert(ncclNumTypes == data_type_count && ncclNumOps == reduce_op_count);

struct Arguments {
  ncclComm_t comm;
  cudaStream_t stream;
  const void* input;
  const void* output;
  std::size_t count;
  ncclDataType_t type;
  int root = 0;
  ncclRedOp_t op = ncclSum;
};

DataType type_of(ncclDataType_t type) {
  const auto index = static_cast<unsigned>(type);
  if (index >= data_type_count) throw RuntimeError(ncclInvalidArgument, "there is no data type {}", index);
  return static_cast<DataType>(index);
}

RuntimeError unknown_operator(ncclRedOp_t op) {
  return {ncclInvalidArgument, "{} is not an operator that ncclRedOpCreatePreMulSum made for this communicator",
          static_cast<int>(op)};
}

Request accept_collective(Handle& handle, Collective collective, const Arguments& call) {
  Communicator& communicator = handle.working();
  Request request{{collective, type_of(call.type), ReduceOp::sum, call.root, call.count},
                  call.input,
                  const_cast<void*>(call.output),
                  call.stream};
  if (static_cast<unsigned>(call.op) < reduce_op_count) {
    request.call.op = static_cast<ReduceOp>(call.op);
  } else {
    const auto made = handle.operators.find(call.op);
    if (!made) throw unknown_operator(call.op);
    if (made->type != request.call.type) {
      throw RuntimeError(ncclInvalidArgument, "the operator was made for {}, not {}", name_of(made->type),
                         name_of(request.call.type));
    }
    request.scale = made->scale;
  }
  communicator.check(request);
  return request;
}

ncclResult_t collective(Collective kind, const Arguments& call) {
  return guarded([&] {
    // The hot path: no group, no allocation and no lock.
    if (Group::current() == nullptr) {
      Handle& handle = Handle::of(call.comm);
      Communicator& communicator = handle.formed();
      if (!communicator.launch_blocks() || handle.config().blocking) {
        const auto keep_alive = handle.shared_from_this();  // Another thread may abort.
        communicator.run(accept_collective(handle, kind, call));
        return ncclSuccess;
      }
    }
    return grouped([&](Group& group) {
      Handle& handle = Handle::of(call.comm);
      group.add(handle, accept_collective(handle, kind, call));
    });
  });
}

void add_transfer(Group& group, bool sends, const void* buffer, std::size_t count, ncclDataType_t type, int peer,
                  ncclComm_t comm, cudaStream_t stream) {
  Handle& handle = Handle::of(comm);
  Transfer transfer{
      .sends = sends, .peer = peer, .buffer = const_cast<void*>(buffer), .stream = stream, .type = type_of(type)};
  if (__builtin_mul_overflow(count, size_of(transfer.type), &transfer.bytes)) {
    throw RuntimeError(ncclInvalidArgument, "{} elements are more than memory can hold", count);
  }
  handle.working().check(transfer);
  group.add(handle, transfer);
}

}  // namespace
}  // namespace tutti

using namespace tutti;

ncclResult_t ncclAllReduce(const void* input, void* output, size_t count, ncclDataType_t type, ncclRedOp_t op,
                           ncclComm_t comm, cudaStream_t stream) {
  return collective(Collective::all_reduce, {comm, stream, input, output, count, type, 0, op});
}
TUTTI_ALIAS(ncclAllReduce);

ncclResult_t ncclReduce(const void* input, void* output, size_t count, ncclDataType_t type, ncclRedOp_t op, int root,
                        ncclComm_t comm, cudaStream_t stream) {
  return collective(Collective::reduce, {comm, stream, input, output, count, type, root, op});
}
TUTTI_ALIAS(ncclReduce);

ncclResult_t ncclBroadcast(const void* input, void* output, size_t count, ncclDataType_t type, int root,
                           ncclComm_t comm, cudaStream_t stream) {
  return collective(Collective::broadcast, {comm, stream, input, output, count, type, root});
}
TUTTI_ALIAS(ncclBroadcast);

ncclResult_t ncclBcast(void* buffer, size_t count, ncclDataType_t type, int root, ncclComm_t comm,
                       cudaStream_t stream) {
  return collective(Collective::broadcast, {comm, stream, buffer, buffer, count, type, root});
}
TUTTI_ALIAS(ncclBcast);

ncclResult_t ncclAllGather(const void* input, void* output, size_t count, ncclDataType_t type, ncclComm_t comm,
                           cudaStream_t stream) {
  return collective(Collective::all_gather, {comm, stream, input, output, count, type});
}
TUTTI_ALIAS(ncclAllGather);

ncclResult_t ncclReduceScatter(const void* input, void* output, size_t count, ncclDataType_t type, ncclRedOp_t op,
                               ncclComm_t comm, cudaStream_t stream) {
  return collective(Collective::reduce_scatter, {comm, stream, input, output, count, type, 0, op});
}
TUTTI_ALIAS(ncclReduceScatter);

ncclResult_t ncclAlltoAll(const void* input, void* output, size_t count, ncclDataType_t type, ncclComm_t comm,
                          cudaStream_t stream) {
  return collective(Collective::all_to_all, {comm, stream, input, output, count, type});
}
TUTTI_ALIAS(ncclAlltoAll);
extern "C" [[gnu::alias("ncclAlltoAll")]] decltype(ncclAlltoAll) ncclAllToAll, pncclAllToAll;

ncclResult_t ncclGather(const void* input, void* output, size_t count, ncclDataType_t type, int root, ncclComm_t comm,
                        cudaStream_t stream) {
  return collective(Collective::gather, {comm, stream, input, output, count, type, root});
}
TUTTI_ALIAS(ncclGather);

ncclResult_t ncclScatter(const void* input, void* output, size_t count, ncclDataType_t type, int root, ncclComm_t comm,
                         cudaStream_t stream) {
  return collective(Collective::scatter, {comm, stream, input, output, count, type, root});
}
TUTTI_ALIAS(ncclScatter);

ncclResult_t tuttiSendRecv(const void* input, void* output, size_t count, ncclDataType_t type, ncclComm_t comm,
                           cudaStream_t stream) {
  return collective(Collective::sendrecv, {comm, stream, input, output, count, type});
}

ncclResult_t ncclSend(const void* input, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
  return grouped([&](Group& group) { add_transfer(group, true, input, count, type, peer, comm, stream); });
}
TUTTI_ALIAS(ncclSend);

ncclResult_t ncclRecv(void* output, size_t count, ncclDataType_t type, int peer, ncclComm_t comm, cudaStream_t stream) {
  return grouped([&](Group& group) { add_transfer(group, false, output, count, type, peer, comm, stream); });
}
TUTTI_ALIAS(ncclRecv);

ncclResult_t ncclAllToAllv(const void* input, const size_t send_counts[], const size_t send_offsets[], void* output,
                           const size_t receive_counts[], const size_t receive_offsets[], ncclDataType_t type,
                           ncclComm_t comm, cudaStream_t stream) {
  return grouped([&](Group& group) {
    const int ranks = Handle::of(comm).working().ranks();
    const Bytes element = size_of(type_of(type));
    const auto add_side = [&](bool sends, const void* buffer, const size_t* counts, const size_t* offsets) {
      required(counts, "a list of counts");
      required(offsets, "a list of offsets");
      for (int peer = 0; peer < ranks; ++peer) {
        if (counts[peer] == 0) continue;
        const std::byte* start = &required(static_cast<const std::byte*>(buffer), "a buffer");
        add_transfer(group, sends, start + offsets[peer] * element, counts[peer], type, peer, comm, stream);
      }
    };
    add_side(true, input, send_counts, send_offsets);
    add_side(false, output, receive_counts, receive_offsets);
  });
}
TUTTI_ALIAS(ncclAllToAllv);

ncclResult_t ncclRedOpCreatePreMulSum(ncclRedOp_t* op, void* scalar, ncclDataType_t type,
                                      ncclScalarResidence_t residence, ncclComm_t comm) {
  return guarded([&] {
    Handle& handle = Handle::of(comm);
    ncclRedOp_t& place = required(op, "the place for the operator");
    required(static_cast<const std::byte*>(scalar), "the scalar");
    PreMulSum made{type_of(type), {}};
    if (residence == ncclScalarHostImmediate) {
      std::memcpy(&made.scale.bits, scalar, size_of(made.type));
    } else if (residence == ncclScalarDevice) {
      made.scale.on_device = scalar;
    } else {
      throw RuntimeError(ncclInvalidArgument, "there is no scalar residence {}", static_cast<int>(residence));
    }
    place = static_cast<ncclRedOp_t>(next_handle());
    handle.operators.add(place, made);
  });
}
TUTTI_ALIAS(ncclRedOpCreatePreMulSum);

ncclResult_t ncclRedOpDestroy(ncclRedOp_t op, ncclComm_t comm) {
  return guarded([&] {
    if (!Handle::of(comm).operators.remove(op)) throw unknown_operator(op);
  });
}
TUTTI_ALIAS(ncclRedOpDestroy);
