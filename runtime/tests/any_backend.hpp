#pragma once

#include <gmock/gmock.h>

#include <barrier>
#include <cstring>
#include <numeric>

#include "runtime/tests/ranks.hpp"
#include "runtime/tests/scoped_variable.hpp"

#ifdef TUTTI_HAS_GPU
#include "runtime/gpu_api.hpp"
#endif

// Tests that are written once and run on the host and on a GPU. The GPU's ranks are threads that share one card, so
// they get their memory beforehand, and wait in quiet() around whatever else can wait for the whole device.

enum class RanksAs { threads, processes, gpu };

/// One rank's communicator, stream and memory.
class Rank {
 public:
  Rank(bool on_gpu, std::size_t bytes, std::barrier<>* everyone) : on_gpu_(on_gpu), bytes_(bytes), everyone_(everyone) {
    EXPECT_EQ(ncclMemAlloc(&memory_, bytes), ncclSuccess) << ncclGetLastError(nullptr);
#ifdef TUTTI_HAS_GPU
    if (on_gpu_) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
#endif
  }
  Rank(const Rank&) = delete;
  Rank& operator=(const Rank&) = delete;
  ~Rank() {
    EXPECT_EQ(ncclMemFree(memory_), ncclSuccess);
#ifdef TUTTI_HAS_GPU
    if (on_gpu_) cudaStreamDestroy(stream);
#endif
  }

  /// Memory that nothing has touched.
  std::byte* reserve(std::size_t bytes) {
    std::byte* place = static_cast<std::byte*>(memory_) + used_;
    used_ += (bytes + 4095) / 4096 * 4096;
    if (used_ > bytes_) throw std::length_error("the test needs more memory for each rank");
    return place;
  }
  template <class T>
  T* put(const std::vector<T>& values) {
    auto* place = reinterpret_cast<T*>(reserve(values.size() * sizeof(T)));
    set(place, values);
    return place;
  }
  /// This and get() first wait for the rank's calls.
  template <class T>
  void set(T* place, const std::vector<T>& values) const {
    copy(place, values.data(), values.size() * sizeof(T));
  }
  template <class T>
  std::vector<T> get(const T* place, std::size_t count) const {
    std::vector<T> values(count);
    copy(values.data(), place, count * sizeof(T));
    return values;
  }
  void wait() const {
#ifdef TUTTI_HAS_GPU
    if (on_gpu_) {
      ASSERT_EQ(cudaStreamSynchronize(stream), cudaSuccess);
    }
#endif
  }
  void copy(void* to, const void* from, std::size_t bytes) const {
    wait();
    if (!on_gpu_ && bytes > 0) std::memcpy(to, from, bytes);
#ifdef TUTTI_HAS_GPU
    if (on_gpu_) cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream);
#endif
    wait();
  }
  void quiet() const {
    if (!on_gpu_) return;
    wait();
    everyone_->arrive_and_wait();
  }

  [[nodiscard]] int next() const {
    return (id + 1) % ranks;
  }
  [[nodiscard]] int previous() const {
    return (id + ranks - 1) % ranks;
  }

  int id = 0;
  int ranks = 0;
  ncclComm_t comm = nullptr;
  cudaStream_t stream = nullptr;

 private:
  bool on_gpu_;
  std::size_t bytes_;
  std::barrier<>* everyone_;
  void* memory_ = nullptr;
  std::size_t used_ = 0;
};

class AnyBackend : public testing::TestWithParam<RanksAs> {
 protected:
  void SetUp() override {
    setenv("TUTTI_BACKEND", on_gpu() ? "cuda" : "host", 1);
    if (!on_gpu()) return;
    setenv("NCCL_MULTI_RANK_GPU_ENABLE", "1", 1);
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 1);
    void* probe = nullptr;
    if (ncclMemAlloc(&probe, 1) != ncclSuccess) GTEST_SKIP() << "no GPU: " << ncclGetLastError(nullptr);
    ASSERT_NCCL(ncclMemFree(probe));
  }

  /// Instead of that, where the GPU's ranks are processes too.
  static void set_up_for_processes() {
    setenv("TUTTI_BACKEND", on_gpu() ? "cuda" : "host", 1);
    setenv("NCCL_MULTI_RANK_GPU_ENABLE", "1", 1);
    const pid_t probe = fork_child([] {
      void* memory = nullptr;
      _exit(ncclMemAlloc(&memory, 1));
    });
    int status = 0;
    ASSERT_EQ(waitpid(probe, &status, 0), probe);
    if (on_gpu() && status != 0) GTEST_SKIP() << "no GPU, or an earlier test of this process has used it";
  }

  static bool on_gpu() { return GetParam() == RanksAs::gpu; }

  static void on_ranks(int ranks, const std::function<void(Rank&)>& body, std::size_t bytes_each = 64 << 20) {
    std::barrier<> everyone(ranks);
    std::vector<std::unique_ptr<Rank>> all(ranks);
    for (auto& rank : all) rank = std::make_unique<Rank>(on_gpu(), bytes_each, &everyone);
    (GetParam() == RanksAs::processes ? on_processes : on_threads)(ranks, [&](int id, ncclComm_t comm) {
      Rank& rank = *all[id];
      rank.id = id;
      rank.ranks = ranks;
      rank.comm = comm;
      body(rank);
      rank.quiet();
    });
  }
};

inline std::string name_of_setting(const testing::TestParamInfo<RanksAs>& setting) {
  return std::array{"Threads", "Processes", "Gpu"}[static_cast<int>(setting.param)];
}

#define ON_ANY_BACKEND(Suite)                                                                            \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(RanksAs::threads, RanksAs::processes, RanksAs::gpu), \
                           name_of_setting)

template <class T = int>
std::vector<T> counting_from(int first, std::size_t count) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), static_cast<T>(first));
  return values;
}

/// Adds up `value` over the ranks of `comm`.
inline int sum_over(ncclComm_t comm, Rank& rank, int value) {
  int* data = rank.put(std::vector{value});
  EXPECT_EQ(ncclAllReduce(data, data, 1, ncclInt32, ncclSum, comm, rank.stream), ncclSuccess)
      << ncclGetLastError(nullptr);
  return rank.get(data, 1)[0];
}
