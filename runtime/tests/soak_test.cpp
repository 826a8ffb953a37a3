// Mixed calls, back to back, with random delays between ranks. Every byte of each rank's memory is checked.
// SOAK_CALLS, SOAK_RANKS and SOAK_SEED choose the run.
#include <fmt/ranges.h>

#include "kernels/element.hpp"
#include "models/hash.hpp"
#include "models/names.hpp"
#include "runtime/tests/any_backend.hpp"
#include "runtime/tests/soak_batch.hpp"
#include "runtime/tests/watchdog.hpp"

namespace tutti {
namespace {

using Soak = AnyBackend;
ON_ANY_BACKEND(Soak);

std::uint64_t soak_parameter(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  if (text == nullptr) return otherwise;
  if (!testing::Value(text, testing::MatchesRegex("[0-9]{1,18}"))) {
    throw std::invalid_argument(fmt::format("{} must be a whole number, not '{}'", name, text));
  }
  return std::stoull(text);
}

/// Host memory as large as an arena. For a GPU it is pinned, or copies would take most of the time.
std::shared_ptr<std::byte[]> make_image([[maybe_unused]] bool on_gpu) {
#ifdef TUTTI_HAS_GPU
  if (on_gpu) {
    void* pinned = nullptr;
    if (cudaHostAlloc(&pinned, SoakBatch::arena_bytes, cudaHostAllocPortable) != cudaSuccess) throw std::bad_alloc();
    return {static_cast<std::byte*>(pinned), cudaFreeHost};
  }
#endif
  return std::make_unique_for_overwrite<std::byte[]>(SoakBatch::arena_bytes);
}

/// One rank's part in the soak.
class Soaker {
 public:
  Soaker(Rank& rank, bool on_gpu, const Oracle& oracle, std::uint64_t seed)
      : rank_(rank), on_gpu_(on_gpu), oracle_(oracle), seed_(seed), dice_(hash_of(seed, rank.id)) {
    EXPECT_EQ(ncclCommWindowRegister(rank.comm, arena_, SoakBatch::window_bytes, &window_, NCCL_WIN_COLL_SYMMETRIC),
              ncclSuccess);
    for (const DataType type : every<DataType>()) make_premultiplied_sum(type);
    rank_.quiet();
  }
  ~Soaker() {
    rank_.quiet();
    EXPECT_EQ(ncclCommWindowDeregister(rank_.comm, window_), ncclSuccess);
    rank_.quiet();
  }

  /// A rank with a wrong result goes on, so that the others do not hang.
  void run(std::uint64_t calls) {
    for (std::uint64_t made = 0, index = 0; made < calls && !testing::Test::HasFatalFailure(); ++index) {
      const SoakBatch batch(hash_of(seed_, index), rank_.id, rank_.ranks);
      for (int round = 0; round < batch.rounds; ++round, made += batch.calls.size()) {
        stage_ = fmt::format("SOAK_SEED={}, rank {} of {}, batch {}, round {} of {}, after {} calls", seed_, rank_.id,
                             rank_.ranks, index, round, batch.rounds, made);
        watchdog_.begin(stage_);
        run_round(batch, round);
      }
    }
  }

 private:
  void make_premultiplied_sum(DataType type) {
    kernels::with_element(type, [&]<class T>(T) {
      T scalar = kernels::narrow<T>(static_cast<kernels::Wide<T>>(premultiplier_of(rank_.id)));
      const bool is_immediate = dice_.one_in(2);
      ASSERT_NCCL(ncclRedOpCreatePreMulSum(&premultiplied_sums_.at(static_cast<std::size_t>(type)),
                                           is_immediate ? &scalar : rank_.put(std::vector{scalar}),
                                           static_cast<ncclDataType_t>(type),
                                           is_immediate ? ncclScalarHostImmediate : ncclScalarDevice, rank_.comm));
    });
  }

  void run_round(const SoakBatch& batch, int round) {
    const Bytes first = batch.first_byte;
    const Bytes bytes = batch.end_byte - first;
    std::memset(&expected_[first], 0xa5, bytes);
    for (const SoakCall& call : batch.calls) {
      if (call.source != nullptr || !call.has_input(rank_.id)) continue;
      oracle_.input(call, rank_.id, {&expected_[*call.input], call.input_bytes(rank_.ranks)}, round);
    }
    rank_.copy(arena_ + first, &expected_[first], bytes);

    if (on_gpu_ && batch.first_replayed < batch.end_replayed) {
      make_calls_with_graph(batch, round);
    } else {
      make_calls(batch, 0, batch.calls.size());
    }

    for (const SoakCall& call : batch.calls) {
      if (!call.has_output(rank_.id)) continue;
      oracle_.output(call, rank_.id, {&expected_[*call.output], call.output_bytes(rank_.ranks)}, round);
    }
    side_.wait();
    rank_.copy(&actual_[first], arena_ + first, bytes);
    if (!has_failed_ && std::memcmp(&actual_[first], &expected_[first], bytes) != 0) report_wrong_result(batch);
  }

  void make_calls(const SoakBatch& batch, std::size_t first, std::size_t end, bool is_captured = false) {
    const auto address = [&](std::optional<Bytes> offset) { return offset ? arena_ + *offset : nullptr; };
    for (std::size_t index = first; index < end; ++index) {
      const SoakCall& call = batch.calls[index];
      if (!is_captured) dawdle(index == first ? 4 : 200);
      if (!is_captured && dice_.one_in(40)) stream_ = stream_ == rank_.stream ? side_.stream : rank_.stream;
      if (call.opens_group) ncclGroupStart();
      ncclResult_t result = call.make(address(call.input), address(call.output), rank_.comm, stream_,
                                      premultiplied_sums_.at(static_cast<std::size_t>(call.type)));
      if (call.closes_group && result == ncclSuccess) result = ncclGroupEnd();
      ASSERT_NCCL(result) << "\n" << stage_ << "\n" << describe(batch, index);
    }
  }

  void make_calls_with_graph([[maybe_unused]] const SoakBatch& batch, [[maybe_unused]] int round) {
#ifdef TUTTI_HAS_GPU
    if (round == 0) {
      rank_.quiet();  // Making or destroying a graph may wait for the whole device.
      cudaGraph_t graph = nullptr;
      cudaGraphExec_t executable = nullptr;
      ASSERT_EQ(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeThreadLocal), cudaSuccess);
      make_calls(batch, batch.first_replayed, batch.end_replayed, true);
      ASSERT_EQ(cudaStreamEndCapture(stream_, &graph), cudaSuccess);
      ASSERT_EQ(cudaGraphInstantiate(&executable, graph, 0), cudaSuccess);
      graph_ = {executable, cudaGraphExecDestroy};
      ASSERT_EQ(cudaGraphDestroy(graph), cudaSuccess);
      ASSERT_EQ(cudaGraphUpload(executable, stream_), cudaSuccess);
      graph_stream_ = stream_;
      side_.wait();
      rank_.quiet();
    }
    make_calls(batch, 0, batch.first_replayed);
    dawdle(4);
    ASSERT_EQ(cudaGraphLaunch(static_cast<cudaGraphExec_t>(graph_.get()), graph_stream_), cudaSuccess);
    make_calls(batch, batch.end_replayed, batch.calls.size());
#endif
  }

  void dawdle(std::uint64_t odds) {
    if (dice_.one_in(odds)) std::this_thread::sleep_for(std::chrono::microseconds(dice_.below(300)));
  }

  [[nodiscard]] static std::string describe(const SoakBatch& batch, std::size_t index) {
    const SoakCall& call = batch.calls[index];
    const auto place = [](std::optional<Bytes> offset) {
      if (!offset) return std::string("nowhere");
      return fmt::format("at {:#x} {} the window", *offset, *offset < SoakBatch::window_bytes ? "in" : "outside");
    };
    return fmt::format("call {}: {}; input {}, output {}{}{}{}{}", index, call.description(), place(call.input),
                       place(call.output), call.in_place ? ", in place" : "", call.opens_group ? ", opens a group" : "",
                       call.closes_group ? ", closes a group" : "",
                       index >= batch.first_replayed && index < batch.end_replayed ? ", in a GPU's graph" : "");
  }

  /// Blames the earliest call with a wrong output, since later ones may have read it.
  void report_wrong_result(const SoakBatch& batch) {
    has_failed_ = true;
    const auto first_wrong = [&](Bytes first, Bytes end) -> Bytes {
      return std::mismatch(actual_.get() + first, actual_.get() + end, expected_.get() + first).first - actual_.get();
    };
    const auto contrast = [&](Bytes at, Bytes bytes) {
      return fmt::format("is {:02x} instead of {:02x}", fmt::join(&actual_[at], &actual_[at] + bytes, " "),
                         fmt::join(&expected_[at], &expected_[at] + bytes, " "));
    };
    const Bytes stray = first_wrong(batch.first_byte, batch.end_byte);
    std::pair<Bytes, std::size_t> nearest = {SoakBatch::arena_bytes, 0};
    for (std::size_t index = 0; index < batch.calls.size(); ++index) {
      const SoakCall& call = batch.calls[index];
      if (!call.has_output(rank_.id)) continue;
      const Bytes end = *call.output + call.output_bytes(rank_.ranks);
      nearest = std::min(nearest, {stray < end ? *call.output - stray : stray - end, index});
      const Bytes wrong = first_wrong(*call.output, end);
      if (wrong == end) continue;
      const Bytes width = size_of(call.type);
      const Bytes element = (wrong - *call.output) / width;
      ADD_FAILURE() << fmt::format("{}\n{}\nelement {} {}", stage_, describe(batch, index), element,
                                   contrast(*call.output + element * width, width));
      return;
    }
    ADD_FAILURE() << fmt::format("{}\nbyte {:#x}, in no output, {}. The nearest output is that of\n{}", stage_, stray,
                                 contrast(stray, 1), describe(batch, nearest.second));
  }

  Rank& rank_;
  bool on_gpu_;
  const Oracle& oracle_;
  std::uint64_t seed_;
  Dice dice_;
  std::string stage_ = "setting the soak up";
  Watchdog watchdog_{stage_};
  Rank side_{on_gpu_, SoakBatch::arena_bytes, nullptr};  ///< For its stream, and for memory of the rank's own process.
  std::byte* arena_ = side_.reserve(SoakBatch::arena_bytes);
  std::shared_ptr<std::byte[]> expected_ = make_image(on_gpu_);
  std::shared_ptr<std::byte[]> actual_ = make_image(on_gpu_);
  ncclWindow_t window_ = nullptr;
  std::array<ncclRedOp_t, data_type_count> premultiplied_sums_{};
  cudaStream_t stream_ = rank_.stream;
  std::shared_ptr<void> graph_;
  [[maybe_unused]] cudaStream_t graph_stream_ = nullptr;
  bool has_failed_ = false;
};

TEST_P(Soak, EveryResultOfMixedCallsIsRight) {
  const std::uint64_t calls = soak_parameter("SOAK_CALLS", 3000);
  const std::uint64_t seed = soak_parameter("SOAK_SEED", static_cast<int>(GetParam()));
  const std::uint64_t ranks = soak_parameter("SOAK_RANKS", GetParam() == RanksAs::processes ? 3 : 4);
  ASSERT_TRUE(ranks >= 1 && ranks <= Oracle::most_ranks) << "SOAK_RANKS must be from 1 to " << Oracle::most_ranks;
  const Oracle oracle(static_cast<int>(ranks));
  on_ranks(
      static_cast<int>(ranks), [&](Rank& rank) { Soaker(rank, on_gpu(), oracle, seed).run(calls); }, 1 << 20);
}

}  // namespace
}  // namespace tutti
