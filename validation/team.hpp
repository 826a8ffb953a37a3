#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "algorithms/selection.hpp"
#include "validation/bench_device.hpp"
#include "validation/collective_library.hpp"
#include "validation/launch.hpp"

namespace tutti {

enum class BenchBackend : std::uint8_t { host, cuda, hip };

inline constexpr std::array<std::string_view, 3> backend_names = {"host", "cuda", "hip"};

/// The GPU platform of libtutti.so, and so of a benchmark.
#ifdef TUTTI_HAS_HIP
inline constexpr BenchBackend gpu_bench_backend = BenchBackend::hip;
#else
inline constexpr BenchBackend gpu_bench_backend = BenchBackend::cuda;
#endif

class TeamCommunicator;

/// The ranks of a benchmark: threads of this process, spread over the GPUs in turn, or a launcher's processes.
/// With a launcher, all processes must make the same calls on their team, in the same order.
class Team {
 public:
  /// What is left out is chosen to suit the machine. Sets the environment that ranks sharing a GPU need.
  Team(std::optional<BenchBackend> backend, std::optional<int> ranks, std::optional<Launch> launch = {});
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team();

  [[nodiscard]] BenchBackend backend() const { return backend_; }
  [[nodiscard]] int ranks() const { return ranks_; }
  [[nodiscard]] int nodes() const { return nodes_; }
  [[nodiscard]] int gpus() const { return gpus_; }
  [[nodiscard]] int ranks_per_gpu() const { return gpus_ == 0 ? ranks_ : (ranks_ + gpus_ - 1) / gpus_; }
  /// This process holds `own_ranks()` ranks, from `first_rank()` on.
  [[nodiscard]] int first_rank() const { return launch_ ? launch_->rank : 0; }
  [[nodiscard]] int own_ranks() const { return static_cast<int>(devices_.size()); }
  [[nodiscard]] BenchDevice& device(int rank) const { return *devices_.at(rank - first_rank()); }

  /// Throws InputError on the host, which has no graphs.
  void expect_graphs() const;

  /// Runs `work` on this process's ranks at once, and throws the first error once all have ended.
  void run(const std::function<void(int rank)>& work) const;
  /// Runs `work`, which must wait for no other process. If it throws in any process, this throws in all.
  void succeed_together(const std::function<void()>& work) const;
  void wait_for_other_processes() const;

  [[nodiscard]] std::uint64_t sum_over_processes(std::uint64_t own) const;
  /// Each process's value, in the order of their ranks.
  template <class Value>
  [[nodiscard]] std::vector<Value> from_each_process(const Value& own) const {
    static_assert(std::is_trivially_copyable_v<Value> && sizeof(Value) <= largest_value);
    std::vector<Value> values(ranks_ / own_ranks(), own);
    if (launch_) gather(std::as_writable_bytes(std::span(values)));
    return values;
  }

 private:
  friend class TeamCommunicator;
  static constexpr Bytes largest_value = 512;

  void join_processes();
  /// Fills in every other process's equal share.
  void gather(std::span<std::byte> shares) const;
  void gather_on_device(Bytes share) const;
  [[nodiscard]] ncclUniqueId new_unique_id(const CollectiveLibrary& library) const;
  /// An error is on its way out, and other ranks may be in a call that will never end.
  [[nodiscard]] bool is_out_of_step() const { return std::uncaught_exceptions() > 0 && !failed_together_; }

  std::optional<Launch> launch_;
  BenchBackend backend_ = BenchBackend::host;
  int ranks_ = 0;
  int nodes_ = 1;
  int gpus_ = 0;
  mutable bool failed_together_ = false;
  std::vector<std::unique_ptr<BenchDevice>> devices_;
  std::byte* gathered_ = nullptr;
  std::unique_ptr<TeamCommunicator> control_;  ///< Between processes; apart from the measured one, which is forced.
};

}  // namespace tutti
