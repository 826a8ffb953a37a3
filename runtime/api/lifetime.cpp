// The calls that ask about a communicator, and those that end it.
#include "runtime/api/group.hpp"

namespace tutti {
namespace {

/// Finalizing and revoking exclude each other, and happen once.
Handle& not_yet_ended(ncclComm_t comm) {
  Handle& handle = Handle::of(comm);
  if (handle.stage() == Handle::Stage::finalized || handle.stage() == Handle::Stage::revoked) {
    throw RuntimeError(ncclInvalidArgument, "the communicator is already finalized or revoked");
  }
  return handle;
}

}  // namespace
}  // namespace tutti

using namespace tutti;

ncclResult_t ncclCommCount(ncclComm_t comm, int* ranks) {
  return guarded([&] { required(ranks, "the place for the count") = Handle::of(comm).formed().ranks(); });
}
TUTTI_ALIAS(ncclCommCount);

ncclResult_t ncclCommUserRank(ncclComm_t comm, int* rank) {
  return guarded([&] { required(rank, "the place for the rank") = Handle::of(comm).formed().rank(); });
}
TUTTI_ALIAS(ncclCommUserRank);

ncclResult_t ncclCommCuDevice(ncclComm_t comm, int* device) {
  return guarded([&] { required(device, "the place for the device") = Handle::of(comm).formed().device(); });
}
TUTTI_ALIAS(ncclCommCuDevice);

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* error) {
  return guarded([&] {
    Handle& handle = Handle::of(comm);
    required(error, "the place for the error") = guarded([&] { return handle.poll(); });
  });
}
TUTTI_ALIAS(ncclCommGetAsyncError);

ncclResult_t ncclCommFinalize(ncclComm_t comm) {
  if (comm == nullptr) return ncclSuccess;
  return grouped([&](Group& group) {
    Handle& handle = not_yet_ended(comm);
    group.add_job(handle, [&communicator = handle.idle(), reports = handle.stage() == Handle::Stage::working] {
      communicator.finish();
      if (reports) communicator.check_finished_calls();
    });
    handle.finalize();
  });
}
TUTTI_ALIAS(ncclCommFinalize);

ncclResult_t ncclCommRevoke(ncclComm_t comm, int flags) {
  if (comm == nullptr) return ncclSuccess;
  return grouped([&](Group& group) {
    if (flags != NCCL_REVOKE_DEFAULT) {
      throw RuntimeError(ncclInvalidArgument, "ncclCommRevoke has no flags {:#x}", flags);
    }
    Handle& handle = not_yet_ended(comm);
    handle.stop(Handle::Stage::revoked);
    group.add_job(handle, [&handle] { handle.settle(); });
  });
}
TUTTI_ALIAS(ncclCommRevoke);

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  if (comm == nullptr) return ncclSuccess;
  return grouped([&](Group& group) { group.add_release(Handle::of(comm)); });
}
TUTTI_ALIAS(ncclCommDestroy);

ncclResult_t ncclCommAbort(ncclComm_t comm) {
  if (comm == nullptr) return ncclSuccess;
  return grouped([&](Group& group) {
    Handle& handle = Handle::of(comm);
    handle.abort();  // At once, even in a group: freeing one communicator may wait for the kernels of another.
    group.add_release(handle);
  });
}
TUTTI_ALIAS(ncclCommAbort);
