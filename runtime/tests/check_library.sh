#!/usr/bin/env bash
# Each library given exports all of NCCL's and RCCL's functions and only its C API, and loads without SimGrid,
# yaml-cpp, UCX or a CUDA driver.
set -euo pipefail

vllm=(GetErrorString GetVersion GetUniqueId CommInitRank CommDestroy AllReduce Reduce AllGather ReduceScatter Broadcast
  Send Recv GroupStart GroupEnd CommWindowRegister CommWindowDeregister)
others=(GetLastError ResetDebugInit CommInitAll CommInitRankConfig CommInitRankScalable CommSplit CommShrink
  CommFinalize CommRevoke CommAbort CommCount CommCuDevice CommUserRank CommGetAsyncError Bcast AlltoAll Gather Scatter
  GroupSimulateEnd RedOpCreatePreMulSum RedOpDestroy MemAlloc MemFree CommRegister CommDeregister)
device=(DevCommCreate DevCommDestroy TeamWorld TeamLsa TeamRail TeamRankToWorld TeamRankToLsa LLA2ACalcSlots
  LLA2ACreateRequirement LsaBarrierCreateRequirement GinBarrierCreateRequirement)
aliased=("${vllm[@]}" "${others[@]}" "${device[@]}" AllToAll AllToAllv)
wanted=$(printf '%s\n' "${aliased[@]/#/nccl}" "${aliased[@]/#/pnccl}" ncclResetDebugInitInternal | sort)

for library in "$@"; do
  exports=$(nm --dynamic --defined-only --format=just-symbols "$library" | grep -v '^tutti[A-Z]' | sort)
  needs=$(readelf --dynamic "$library" | grep NEEDED)
  if ! diff <(echo "$wanted") <(echo "$exports") || grep -E 'simgrid|yaml|cuda|libuc[mpst]' <<<"$needs"; then
    echo "The lines above are missing from $library (<), or do not belong there" >&2
    exit 1
  fi
done
