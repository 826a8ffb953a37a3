#include "validation/doctor/warnings.hpp"

#include <algorithm>

#include "validation/results/fields.hpp"

namespace tutti::doctor {
namespace {

const std::vector<WarningRule>& warning_rules() {
  using enum FailureClass;
  static const std::vector<WarningRule> rules = {
      {data_mismatch,
       "mismatch",
       "Find where the program makes this call, and what differs between ranks there. NCCL_DEBUG_SUBSYS=INIT,COLL logs "
       "each call.",
       {"ranks disagree on ", "message truncated", "collective mismatch"}},
      {slowness,
       "long_wait",
       "See what the awaited rank was doing then. While the job runs, `tutti doctor --live` shows whether it still "
       "waits.",
       {"still waiting after "}},
      {init,
       "duplicate_gpu",
       "Give each rank a GPU of its own: set the device from the local rank, and check CUDA_VISIBLE_DEVICES. To share "
       "one, set NCCL_MULTI_RANK_GPU_ENABLE=1 where the library has it.",
       {"Duplicate GPU detected", "are using the same GPU", " use the same GPU"}},
      {init,
       "mixed_versions",
       "Load the same library on every host: check the images and LD_LIBRARY_PATH.",
       {"Mismatched NCCL version"}},
      {init,
       "bad_ranks",
       "Check the rank and the number of ranks that each process passes to init.",
       {"Bootstrap Root : mismatch", "has already checked in", "Invalid rank requested"}},
      {init,
       "shared_memory",
       "Enlarge /dev/shm (docker run --shm-size=1g), or remove what old jobs left there.",
       {"shared memory segment", "failed to extend /dev/shm"}},
      {init,
       "no_interface",
       "Set NCCL_SOCKET_IFNAME to an interface that all hosts can reach.",
       {"no socket interface found", "no interface found"}},
      {init,
       "memory_lock",
       "Raise the memory-lock limit (ulimit -l unlimited).",
       {"ibv_reg_mr", "ibv_create_cq failed"}},
      {asynchronous_error,
       "lost_peer",
       "The cause is at that peer: read the end of its output, and its host's kernel log for an OOM kill or a GPU "
       "fault.",
       {") has died", ") has left", ") was aborted", "closed by remote", "reset by peer", "Broken pipe"}},
      {asynchronous_error,
       "unreachable_peer",
       "If that peer still runs, check the path to it: NCCL_SOCKET_IFNAME, firewalls, and the ports' error counters.",
       {") cannot be reached", "Got completion from peer", "Got completion with error", "Connection refused",
        "Connection timed out", "No route to host", "Network is unreachable"}},
      {asynchronous_error,
       "gpu_fault",
       "Look for an Xid in that host's kernel log. Without one, run the program under compute-sanitizer.",
       {"illegal memory access", "unspecified launch failure", "uncorrectable", "illegal instruction"}},
      {api_error,
       "gpu_error",
       "Check that GPU's free memory, the driver's version, and the device that the program selects.",
       {"Cuda failure", "HIP failure", "CUDA calloc", "out of memory"}},
      {api_error,
       "bad_argument",
       "Correct the call that it names, and check each call's result: other ranks wait for a call that was refused.",
       {" : invalid ", "argument is NULL", "is not a valid pointer", "mismatchs with NCCL device",
        "corrupted comm object", "not in a group call", "communicator was revoked", "before the previous operation"}},
      {hang,
       "timeout",
       "Find the rank that is not among those that timed out. Logs with NCCL_DEBUG_SUBSYS=INIT,COLL, or PyTorch's "
       "dumps, "
       "name it.",
       {torch_timeout}},
  };
  return rules;
}

}  // namespace

const WarningRule& rule_of_kind(std::string_view kind) {
  return *std::ranges::find(warning_rules(), kind, &WarningRule::kind);
}

const WarningRule* rule_for(std::string_view warning) {
  for (const WarningRule& rule : warning_rules()) {
    for (const std::string_view phrase : rule.phrases) {
      if (results::contains(warning, phrase)) return &rule;
    }
  }
  return nullptr;
}

}  // namespace tutti::doctor
