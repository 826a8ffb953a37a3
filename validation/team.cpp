#include "validation/team.hpp"

#include <algorithm>
#include <cstdlib>
#include <future>

#include "algorithms/registry.hpp"
#include "kernels/launch.hpp"
#include "models/error.hpp"
#include "models/names.hpp"

namespace tutti {
namespace {

/// The most hardware queues that CUDA offers. A rank queued behind another's waiting kernel would never start.
constexpr int max_ranks_per_gpu = 32;

void set_default(const char* name, const std::string& value) {
  setenv(name, value.c_str(), 0);
}

}  // namespace

Team::Team(std::optional<BenchBackend> backend, std::optional<int> ranks) {
  set_default("CUDA_DEVICE_MAX_CONNECTIONS", std::to_string(max_ranks_per_gpu));
  const int available = backend == BenchBackend::host ? 0 : cuda_device_count();
  backend_ = backend.value_or(available > 0 ? BenchBackend::cuda : BenchBackend::host);
  const bool on_host = backend_ == BenchBackend::host;
  if (!on_host && available == 0) {
#ifdef TUTTI_HAS_CUDA
    throw InputError("CUDA finds no GPU on this machine; use --backend host");
#else
    throw InputError("this build has no CUDA backend; install the CUDA toolkit and build again, or use --backend host");
#endif
  }
  const int size = ranks.value_or(std::max(2, available));
  // Each rank's set-up stream takes a queue too, and so do a peer library's.
  const int most = on_host ? kernels::max_ranks : std::min(kernels::max_ranks, available * max_ranks_per_gpu / 2);
  if (size < 1 || size > most) throw InputError("{} ranks is not from 1 to this machine's limit of {}", size, most);

  gpus_ = std::min(size, available);
  setenv("TUTTI_BACKEND", on_host ? "host" : "cuda", 1);
  if (!on_host && size > available) set_default("NCCL_MULTI_RANK_GPU_ENABLE", "1");
  for (int rank = 0; rank < size; ++rank) {
    devices_.push_back(on_host ? make_host_device(size) : make_cuda_device(rank % available));
  }
}

void Team::run(const std::function<void(int rank)>& work) const {
  std::vector<std::future<void>> threads;
  threads.reserve(devices_.size());
  for (int rank = 0; rank < ranks(); ++rank) {
    threads.push_back(std::async(std::launch::async, [&, rank] {
      device(rank).activate();
      work(rank);
    }));
  }
  for (std::future<void>& thread : threads) thread.get();
}

TeamCommunicator::TeamCommunicator(const Team& team, CollectiveLibrary library)
    : team_(team), library_(std::move(library)), comms_(team.ranks()) {
  ncclUniqueId id{};
  library_.check(TUTTI_FUNCTION(library_, ncclGetUniqueId)(&id));
  team.run([&](int rank) {
    library_.check(TUTTI_FUNCTION(library_, ncclCommInitRank)(&comms_[rank], team.ranks(), id, rank));
  });
}

TeamCommunicator::~TeamCommunicator() {
  try {
    team_.run([&](int rank) { TUTTI_FUNCTION(library_, ncclCommAbort)(comms_[rank]); });
  } catch (const std::exception&) {  // The GPU has failed, and whoever was using it has said so.
  }
}

void TeamCommunicator::call(int rank, const Call& call, const void* input, void* output) const {
  library_.call(call, input, output, comms_[rank], team_.device(rank).stream());
}

void TeamCommunicator::force(const Constraints& constraints) const {
  const tuttiChoice_t choice{constraints.algorithm == nullptr ? nullptr : constraints.algorithm->name.data(),
                             constraints.protocol ? name_of(*constraints.protocol).data() : nullptr,
                             constraints.channels.value_or(0)};
  for (ncclComm_t comm : comms_) library_.check(TUTTI_FUNCTION(library_, tuttiCommForce)(comm, choice));
}

int TeamCommunicator::max_channels() const {
  int channels = 0;
  library_.check(TUTTI_FUNCTION(library_, tuttiCommMaxChannels)(comms_.front(), &channels));
  return channels;
}

Choice TeamCommunicator::last_choice() const {
  tuttiChoice_t choice{};
  library_.check(TUTTI_FUNCTION(library_, tuttiCommLastChoice)(comms_.front(), &choice));
  return {&find_algorithm(choice.algorithm), parse_name<Protocol>(choice.protocol), choice.channels};
}

Bytes TeamCommunicator::bytes_sent(int from, int to) const {
  unsigned long long bytes = 0;
  library_.check(TUTTI_FUNCTION(library_, tuttiCommBytesSent)(comms_[from], to, &bytes));
  return bytes;
}

}  // namespace tutti
