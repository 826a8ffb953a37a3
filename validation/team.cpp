#include "validation/team.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <future>
#include <numeric>
#include <set>

#include "models/error.hpp"
#include "runtime/environment.hpp"
#include "validation/id_file.hpp"
#include "validation/team_communicator.hpp"

namespace tutti {
namespace {

/// The most hardware queues that CUDA offers. A rank queued behind another's waiting kernel would never start.
constexpr int max_ranks_per_gpu = 32;
constexpr int max_threads_as_ranks = 96;

void set_default(const char* name, const std::string& value) {
  if (!environment_text(name)) setenv(name, value.c_str(), 1);
}

[[noreturn]] void refuse(BenchBackend backend) {
  const bool hip = backend == BenchBackend::hip;
  const std::string_view platform = hip ? "HIP" : "CUDA";
#ifdef TUTTI_HAS_GPU
  if (backend == gpu_bench_backend) throw InputError("{} finds no GPU on this machine; use --backend host", platform);
#endif
  throw InputError("this build has no {} backend; install {}, or use --backend host", platform,
                   hip ? "hipcc and build again with -DTUTTI_CUDA=OFF" : "the CUDA toolkit and build again");
}

}  // namespace

Team::Team(std::optional<BenchBackend> backend, std::optional<int> ranks, std::optional<Launch> launch)
    : launch_(std::move(launch)) {
  if (launch_ && ranks && ranks != launch_->ranks) {
    throw InputError("--ranks is {}, but {} started {}, and each process is one rank; leave --ranks out", *ranks,
                     launch_->launcher, launch_->ranks);
  }
  set_default("CUDA_DEVICE_MAX_CONNECTIONS", std::to_string(max_ranks_per_gpu));
  const int available = backend.value_or(gpu_bench_backend) == gpu_bench_backend ? cuda_device_count() : 0;
  backend_ = backend.value_or(available > 0 ? gpu_bench_backend : BenchBackend::host);
  const bool on_host = backend_ == BenchBackend::host;
  if (!on_host && available == 0) refuse(backend_);
  ranks_ = launch_ ? launch_->ranks : ranks.value_or(std::max(2, available));
  // Each rank's set-up stream takes a queue too, and so do a peer library's.
  const int most = on_host ? max_threads_as_ranks : std::min(max_threads_as_ranks, available * max_ranks_per_gpu / 2);
  if (!launch_ && (ranks_ < 1 || ranks_ > most)) {
    throw InputError("{} ranks is not from 1 to this machine's limit of {}", ranks_, most);
  }

  const int on_this_node = launch_ ? launch_->local_ranks : ranks_;
  gpus_ = std::min(ranks_, available);
  setenv("TUTTI_BACKEND", on_host ? "host" : backend_ == BenchBackend::hip ? "hip" : "cuda", 1);
  if (!on_host && on_this_node > available) set_default("NCCL_MULTI_RANK_GPU_ENABLE", "1");
  const auto add_device = [&](int local_rank) {
    devices_.push_back(on_host ? make_host_device(on_this_node) : make_cuda_device(local_rank % available));
  };
  if (launch_) {
    add_device(launch_->local_rank);
    join_processes();
  } else {
    for (int rank = 0; rank < ranks_; ++rank) add_device(rank);
  }
}

Team::~Team() = default;

void Team::join_processes() {
  set_default("TUTTI_INIT_TIMEOUT", "120");
  BenchDevice& own = *devices_.front();
  own.activate();
  gathered_ = own.allocate(largest_value * ranks_);
  control_ = std::make_unique<TeamCommunicator>(*this, CollectiveLibrary::own());
  nodes_ = static_cast<int>(std::ranges::count(from_each_process(launch_->local_rank), 0));
  if (backend_ == BenchBackend::host) return;

  const auto identities = from_each_process(std::hash<std::string>()(fmt::format("{} {}", host_name(), own.address())));
  gpus_ = static_cast<int>(std::set(identities.begin(), identities.end()).size());
}

void Team::expect_graphs() const {
  if (backend_ == BenchBackend::host) throw InputError("--graph needs a GPU backend");
}

void Team::run(const std::function<void(int rank)>& work) const {
  if (launch_) {  // The process may be bound to one core, and a peer library to the main thread.
    devices_.front()->activate();
    return work(first_rank());
  }
  std::vector<std::future<void>> threads;
  threads.reserve(devices_.size());
  for (int rank = first_rank(); rank < first_rank() + own_ranks(); ++rank) {
    threads.push_back(std::async(std::launch::async, [&, rank] {
      device(rank).activate();
      work(rank);
    }));
  }
  for (std::future<void>& thread : threads) thread.get();
}

void Team::succeed_together(const std::function<void()>& work) const {
  if (!launch_) return work();
  std::array<char, largest_value> failure{};
  try {
    work();
  } catch (const std::exception& error) {
    fmt::format_to_n(failure.data(), failure.size() - 1, "rank {}: {}", first_rank(), error.what());
  }
  for (const auto& message : from_each_process(failure)) {
    if (message.front() == '\0') continue;
    failed_together_ = true;
    throw std::runtime_error(message.data());
  }
}

void Team::wait_for_other_processes() const {
  if (launch_) gather_on_device(1);
}

std::uint64_t Team::sum_over_processes(std::uint64_t own) const {
  const std::vector<std::uint64_t> counts = from_each_process(own);
  return std::reduce(counts.begin(), counts.end());
}

void Team::gather(std::span<std::byte> shares) const {
  devices_.front()->copy(gathered_, shares.data(), shares.size());
  gather_on_device(shares.size() / ranks_);
  devices_.front()->copy(shares.data(), gathered_, shares.size());
}

void Team::gather_on_device(Bytes share) const {
  const Call call{.collective = Collective::all_gather, .type = DataType::u8, .count = share};
  control_->call(first_rank(), call, gathered_ + first_rank() * share, gathered_);
  devices_.front()->synchronize();
}

ncclUniqueId Team::new_unique_id(const CollectiveLibrary& library) const {
  ncclUniqueId id{};
  const auto make = [&] {
    if (first_rank() == 0) library.check(TUTTI_FUNCTION(library, ncclGetUniqueId)(&id));
  };
  if (launch_ && !control_) {
    make();
    const int patience = *environment_count("TUTTI_INIT_TIMEOUT", 1, std::numeric_limits<int>::max());
    return hand_over_id(*launch_, id, std::chrono::seconds(patience));
  }
  succeed_together(make);
  return from_each_process(id).front();
}

}  // namespace tutti
