#include "validation/peers/peer_errors.hpp"

namespace {

thread_local const char* last_reason = "";

}  // namespace

ncclResult_t tutti::refuse_call(const char* reason) {
  last_reason = reason;
  return ncclInvalidUsage;
}

const char* ncclGetLastError(ncclComm_t /*comm*/) {
  return last_reason;
}

ncclResult_t ncclGetVersion(int* version) {
  *version = NCCL_VERSION_CODE;
  return ncclSuccess;
}
