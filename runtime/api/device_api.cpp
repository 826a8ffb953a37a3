// The host half of NCCL's device API, with which a program's own kernels reach other ranks. Tutti does not support it,
// but programs that never use it still need its symbols in order to load.
#include "runtime/api/boundary.hpp"

namespace tutti {
namespace {

ncclResult_t unsupported(const char* function) {
  return guarded([&] {
    throw RuntimeError(ncclInvalidUsage, "{} is unsupported: Tutti does not have NCCL's device API", function);
  });
}

/// For the functions that cannot return a result.
template <class Value>
Value unsupported(const char* function, Value nothing) {
  unsupported(function);
  return nothing;
}

}  // namespace

/// Laid out as ncclTeam_t.
struct [[gnu::visibility("default")]] DeviceTeam {
  int ranks;
  int rank;
  int stride;
};

}  // namespace tutti

using namespace tutti;

#pragma GCC visibility push(default)
extern "C" {

ncclResult_t ncclDevCommCreate(ncclComm_t /*comm*/, const void* /*requirements*/, void* /*device_comm*/) {
  return unsupported(__func__);
}
TUTTI_ALIAS(ncclDevCommCreate);

ncclResult_t ncclDevCommDestroy(ncclComm_t /*comm*/, const void* /*device_comm*/) {
  return unsupported(__func__);
}
TUTTI_ALIAS(ncclDevCommDestroy);

ncclResult_t ncclLsaBarrierCreateRequirement(DeviceTeam /*team*/, int /*barriers*/, void* /*handle*/,
                                             void* /*requirement*/) {
  return unsupported(__func__);
}
TUTTI_ALIAS(ncclLsaBarrierCreateRequirement);

ncclResult_t ncclGinBarrierCreateRequirement(ncclComm_t /*comm*/, DeviceTeam /*team*/, int /*barriers*/,
                                             void* /*handle*/, void* /*requirement*/) {
  return unsupported(__func__);
}
TUTTI_ALIAS(ncclGinBarrierCreateRequirement);

ncclResult_t ncclLLA2ACreateRequirement(int /*blocks*/, int /*slots*/, void* /*handle*/, void* /*requirement*/) {
  return unsupported(__func__);
}
TUTTI_ALIAS(ncclLLA2ACreateRequirement);

int ncclLLA2ACalcSlots(int /*elements*/, int /*element_bytes*/) {
  return unsupported(__func__, -1);
}
TUTTI_ALIAS(ncclLLA2ACalcSlots);

DeviceTeam ncclTeamWorld(ncclComm_t /*comm*/) {
  return unsupported(__func__, DeviceTeam{});
}
TUTTI_ALIAS(ncclTeamWorld);

DeviceTeam ncclTeamLsa(ncclComm_t /*comm*/) {
  return unsupported(__func__, DeviceTeam{});
}
TUTTI_ALIAS(ncclTeamLsa);

DeviceTeam ncclTeamRail(ncclComm_t /*comm*/) {
  return unsupported(__func__, DeviceTeam{});
}
TUTTI_ALIAS(ncclTeamRail);

int ncclTeamRankToWorld(ncclComm_t /*comm*/, DeviceTeam /*team*/, int /*rank*/) {
  return unsupported(__func__, -1);
}
TUTTI_ALIAS(ncclTeamRankToWorld);

int ncclTeamRankToLsa(ncclComm_t /*comm*/, DeviceTeam /*team*/, int /*rank*/) {
  return unsupported(__func__, -1);
}
TUTTI_ALIAS(ncclTeamRankToLsa);

}  // extern "C"
#pragma GCC visibility pop
