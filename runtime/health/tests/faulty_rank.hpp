#pragma once

#include <sys/socket.h>

#include <csignal>

#include "runtime/health/tests/fault_case.hpp"
#include "runtime/tests/any_backend.hpp"

namespace tutti {

using FaultClock = std::chrono::steady_clock;

/// What a case's processes share.
struct Stage {
  ncclUniqueId id;
  std::atomic<int> isolated;  ///< Ranks that have left the network.
  std::atomic<bool> is_wired;
  std::atomic<bool> has_id;
  std::atomic<int> formed;
  std::atomic<bool> awaits_the_cut;
  std::atomic<bool> is_cut;
  std::array<FaultClock::time_point, FaultCase::most_ranks> reached_the_call;
  std::array<FaultClock::time_point, FaultCase::most_ranks> saw_the_error;
};

inline void wait_for(const std::function<bool()>& condition) {
  while (!condition()) usleep(2000);
}

/// One rank of a FaultCase, which checks all that it sees.
class FaultyRank {
 public:
  FaultyRank(const FaultCase& job, int id, Stage& stage, const Oracle& oracle, bool on_gpu)
      : job_(job), stage_(stage), oracle_(oracle), rank_(on_gpu, 4 << 20, nullptr), random_(job.seed * 8 + id) {
    rank_.id = id;
  }

  void run(bool may_exit, bool connects_first) {
    if (rank_.id == 0) {
      stage_.id = unique_id();
      stage_.has_id = true;
    }
    wait_for([&] { return stage_.has_id.load(); });
    ASSERT_NCCL(ncclCommInitRank(&rank_.comm, job_.ranks, stage_.id, rank_.id));
    if (connects_first) connect_to_all();
    ++stage_.formed;
    if (connects_first) wait_for([&] { return stage_.formed == job_.ranks; });
    ncclResult_t result = make_calls();
    if (!job_.is_an_error() || (is_victim() && job_.fault == Fault::leave)) {
      ASSERT_NCCL(result);
      return leave(may_exit);
    }
    wait_for([&] { return result != ncclSuccess || (result = async_error()) != ncclSuccess; });
    stage_.saw_the_error[rank_.id] = FaultClock::now();
    expect_the_cause(result, ncclGetLastError(nullptr));
    EXPECT_EQ(async_error(), result);
    if (!job_.is_a_disagreement() && !is_victim()) go_on_without_the_victim();
    ASSERT_NCCL(ncclCommAbort(rank_.comm));
  }

 private:
  [[nodiscard]] bool is_victim() const { return rank_.id == job_.victim; }

  [[nodiscard]] ncclResult_t async_error() const {
    ncclResult_t error = ncclInternalError;
    ncclCommGetAsyncError(rank_.comm, &error);
    return error;
  }

  void connect_to_all() {
    TestCall call{{.collective = Collective::all_to_all, .count = 1}};
    call.by_messages = true;
    for (int round = 0; round < 2; ++round)
      ASSERT_NCCL(call.make(rank_.reserve(64), rank_.reserve(64), rank_.comm, rank_.stream));
    rank_.wait();
  }

  ncclResult_t make_calls() {
    const std::vector<TestCall>& calls = is_victim() ? job_.victims_calls : job_.calls;
    constexpr Bytes longest = FaultCase::longest_count * FaultCase::most_ranks * 4;
    std::byte* input = rank_.reserve(longest);
    std::byte* output = rank_.reserve(longest);
    for (int index = 0;; ++index) {
      if (random_() % 3 == 0) usleep(!job_.is_an_error() && random_() % 25 == 0 ? 750'000 : random_() % 20'000);
      if (index == job_.at) stage_.reached_the_call[rank_.id] = FaultClock::now();
      if (index == job_.at && is_victim()) suffer();
      if (index == std::ssize(calls)) return ncclSuccess;
      if (const ncclResult_t result = make(calls[index], index, input, output)) return result;
    }
  }

  ncclResult_t make(const TestCall& call, int index, std::byte* input, std::byte* output) {
    std::vector<std::byte> bytes(call.input_bytes(job_.ranks));
    oracle_.input(call, rank_.id, bytes);
    rank_.set(input, bytes);
    if (const ncclResult_t result = call.make(input, output, rank_.comm, rank_.stream)) return result;
    rank_.wait();
    if (const ncclResult_t result = async_error()) return result;
    if (!call.has_output(rank_.id) || call.count == 0) return ncclSuccess;

    EXPECT_FALSE(index == job_.at && job_.fault <= Fault::collective && hears_the_other_side(call))
        << "rank " << rank_.id << " took " << call.description() << " as a success";
    bytes.resize(call.output_bytes(job_.ranks));
    oracle_.output(call, rank_.id, bytes);
    EXPECT_TRUE(rank_.get(output, bytes.size()) == bytes) << "wrong on rank " << rank_.id << ": " << call.description();
    return ncclSuccess;
  }

  [[nodiscard]] bool hears_the_other_side(const TestCall& call) const {
    if (!root_alone_reads(call.collective)) return true;
    return (call.root == job_.victim) != is_victim();
  }

  void suffer() {
    if (job_.fault == Fault::stop) raise(SIGSTOP);
    if (job_.fault == Fault::garbage) throw_garbage_at_own_ports();
    if (job_.fault != Fault::kill && job_.fault != Fault::cut) return;
    wait_for([&] { return stage_.formed == job_.ranks; });
    if (job_.fault == Fault::cut) {
      stage_.awaits_the_cut = true;
      wait_for([&] { return stage_.is_cut.load(); });
    }
    stage_.reached_the_call[rank_.id] = FaultClock::now();
    if (job_.fault == Fault::cut) return;
    if (random_() % 2 == 0 && fork() == 0) pause();  // As a data loader outlives its parent.
    ualarm(1 + random_() % 2000, 0);                 // Whose signal kills, perhaps in the middle of a call.
  }

  void throw_garbage_at_own_ports() {
    std::vector<int> callers;
    for (int descriptor = 0; descriptor < 256; ++descriptor) {
      sockaddr_storage address{};
      auto* name = reinterpret_cast<sockaddr*>(&address);
      socklen_t length = sizeof address;
      int listens = 0;
      socklen_t width = sizeof listens;
      getsockopt(descriptor, SOL_SOCKET, SO_ACCEPTCONN, &listens, &width);
      if (listens == 0 || getsockname(descriptor, name, &length) != 0) continue;
      const std::string_view text(reinterpret_cast<const char*>(name), length);
      if (address.ss_family == AF_UNIX && text.find("tutti-doctor") == std::string_view::npos) continue;  // CUDA's.
      for (int count = 0; count < 4; ++count) {
        std::vector<std::uint32_t> garbage(random_() % 2000);
        std::ranges::generate(garbage, std::ref(random_));
        callers.push_back(socket(address.ss_family, SOCK_STREAM, 0));
        EXPECT_EQ(connect(callers.back(), name, length), 0);
        send(callers.back(), garbage.data(), std::span(garbage).size_bytes(), MSG_NOSIGNAL);
      }
    }
    EXPECT_GE(callers.size(), 8);
    for (std::size_t index = 0; index < callers.size(); index += 2) close(callers[index]);
  }

  void expect_the_cause(ncclResult_t result, const std::string& message) const {
    EXPECT_EQ(result, job_.is_a_disagreement() ? ncclInvalidUsage : ncclRemoteError) << message;
    const std::string victim = "rank " + std::to_string(job_.victim) + " (";
    if (job_.fault == Fault::length) {
      EXPECT_THAT(message, testing::AllOf(testing::HasSubstr("on the length"), testing::HasSubstr(victim)));
    } else if (job_.is_a_disagreement()) {
      // Only the odd rank is named with its host, unless too few others have come to the call.
      EXPECT_THAT(message, testing::AllOf(testing::HasSubstr(" of call " + std::to_string(collectives_before()) + ": "),
                                          testing::HasSubstr(victim)));
    } else if (!is_victim()) {
      EXPECT_THAT(message, testing::StartsWith(victim));
    }
  }

  [[nodiscard]] std::ptrdiff_t collectives_before() const {
    return std::ranges::count(std::span(job_.calls).first(job_.at), false, &TestCall::by_messages);
  }

  void go_on_without_the_victim() {
    int victim = job_.victim;
    ncclComm_t rest = nullptr;
    ASSERT_NCCL(ncclCommShrink(rank_.comm, &victim, 1, &rest, nullptr, NCCL_SHRINK_ABORT));
    EXPECT_EQ(sum_over(rest, rank_, 1), job_.ranks - 1);
    ASSERT_NCCL(ncclCommDestroy(rest));
  }

  /// At once, and in any of the ways that programs do.
  void leave(bool may_exit) {
    const auto way = random_() % 4;
    if (way == 0 && may_exit) std::exit(testing::Test::HasFailure() ? 1 : 0);
    if (way == 1) {
      ASSERT_NCCL(ncclCommFinalize(rank_.comm));
    }
    ASSERT_NCCL(way == 2 && may_exit ? ncclCommAbort(rank_.comm) : ncclCommDestroy(rank_.comm));
  }

  const FaultCase& job_;
  Stage& stage_;
  const Oracle& oracle_;
  Rank rank_;
  std::mt19937 random_;
};

}  // namespace tutti
