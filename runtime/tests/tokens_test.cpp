#include <set>
#include <span>

#include "runtime/tests/token_layer.hpp"

namespace tutti {
namespace {

using testing::HasSubstr;

constexpr tuttiMoeShape_t few_tokens{
    .experts = 7, .topK = 3, .hidden = 16, .maxTokens = 5, .type = ncclBfloat16, .algorithm = nullptr};

void expect_token_error(ncclResult_t found, ncclResult_t expected, const char* text) {
  EXPECT_EQ(found, expected) << text;
  EXPECT_THAT(ncclGetLastError(nullptr), HasSubstr(text));
}

/// The host gives it at once, and a GPU once its kernel has run.
ncclResult_t error_after(const Rank& rank, ncclResult_t result) {
  rank.wait();
  if (result == ncclSuccess) ncclCommGetAsyncError(rank.comm, &result);
  return result;
}

/// The GPU's ranks are processes too, so the test's own process must not have used the GPU.
class TokenProcesses : public AnyBackend {
 protected:
  void SetUp() override { set_up_for_processes(); }

  /// Rank r pretends to be on host `hosts[r]`.
  static void on_hosts(const std::vector<int>& hosts, const std::function<void(Rank&)>& body) {
    const ScopedVariable loopback("NCCL_SOCKET_IFNAME", "lo");
    const ScopedVariable no_adapters("NCCL_IB_HCA", "=none");
    const auto ranks = static_cast<int>(hosts.size());
    const auto run = [&](int id, ncclComm_t comm) {
      Rank rank(on_gpu(), 16 << 20, nullptr);
      rank.id = id;
      rank.ranks = ranks;
      rank.comm = comm;
      body(rank);
    };
    on_prepared_processes(ranks, run, [&](int id) { setenv("NCCL_HOSTID", std::to_string(hosts[id]).c_str(), 1); });
  }
};
INSTANTIATE_TEST_SUITE_P(, TokenProcesses, testing::Values(RanksAs::processes, RanksAs::gpu), name_of_setting);

TEST_P(TokenProcesses, ExchangeOnOneHost) {
  on_hosts({0, 0, 0}, [](Rank& rank) {
    TokenLayer layer(rank, {10, 4, 1040, 33, ncclFloat8e4m3, nullptr});
    for (int round = 0; round < 3; ++round) layer.run(round);
  });
}

#ifdef TUTTI_HAS_UCX
TEST_P(TokenProcesses, BothAlgorithmsShipOnlyTheTokensThatMustCrossTheNetwork) {
  const std::vector hosts = {0, 0, 0, 1, 1, 2};
  on_hosts(hosts, [&](Rank& rank) {
    const auto bytes_sent = [&] {
      unsigned long long total = 0;
      for (int peer = 0; peer < rank.ranks; ++peer) {
        unsigned long long bytes = 0;
        EXPECT_EQ(tuttiCommBytesSent(rank.comm, peer, &bytes), ncclSuccess);
        total += bytes;
      }
      return total;
    };
    for (const bool forwards : {false, true}) {
      constexpr int hidden = 384;
      TokenLayer layer(rank, {13, 4, hidden, 40, ncclFloat8e4m3, forwards ? "forward" : "direct"},
                       forwards ? hosts : std::vector<int>());
      for (int round = 0; round < 3; ++round) layer.run(round);

      std::set<std::pair<int, int>> crossings;
      for (int to = 0; to < rank.ranks; ++to) {
        if (hosts[to] == hosts[rank.id]) continue;
        for (const int token : layer.tokens_between(rank.id, to)) crossings.emplace(token, forwards ? hosts[to] : to);
      }
      const unsigned long long before = bytes_sent();
      ASSERT_NCCL(layer.dispatch(layer.tokens_of(rank.id)));
      rank.wait();
      constexpr int with_notes = hidden + sizeof(float) * (hidden / 128 + 2 * 4 + 1);  // Tallies are less than one.
      EXPECT_EQ((bytes_sent() - before) / with_notes, crossings.size());
    }
  });
}
#endif

using Tokens = AnyBackend;
INSTANTIATE_TEST_SUITE_P(, Tokens, testing::Values(RanksAs::threads, RanksAs::gpu), name_of_setting);

TEST_P(Tokens, ArriveOnceAndTheirAnswersAreSummed) {
  const std::vector<tuttiMoeShape_t> shapes = {
      {19, 8, 1160, 9, ncclBfloat16, nullptr},     // Rows that end within a piece.
      {2, 1, 4112, 3, ncclFloat8e4m3, "forward"},  // Ranks without experts.
      {300, 32, 8, 140, ncclBfloat16, "direct"},   // Several batches.
      {64, 6, 2064, on_gpu() ? 130 : 1, ncclFloat8e4m3, nullptr}};
  for (const int ranks : {1, 3, 10}) {
    on_ranks(ranks, [&](Rank& rank) {
      for (const tuttiMoeShape_t& shape : std::span(shapes).first(ranks == 10 && !on_gpu() ? 1 : shapes.size())) {
        TokenLayer layer(rank, shape);
        for (int round = 0; round < 3; ++round) layer.run(round);
        EXPECT_EQ(sum_over(rank.comm, rank, 1), ranks);
      }
    });
  }
}

TEST_P(Tokens, GoThroughSharedHostMemoryOrTheNetworkWherePeersCannotBeMapped) {
#ifndef TUTTI_HAS_UCX
  if (!on_gpu()) GTEST_SKIP() << "this build has no UCX";
#endif
  const ScopedVariable loopback("NCCL_SOCKET_IFNAME", "lo");
  const ScopedVariable no_adapters("NCCL_IB_HCA", "=none");
  const ScopedVariable apart(on_gpu() ? "NCCL_P2P_DISABLE" : "NCCL_SHM_DISABLE", "1");
  on_ranks(3, [](Rank& rank) {
    TokenLayer layer(rank, {6, 2, 1024, 100, ncclBfloat16, "forward"});
    for (int round = 0; round < 3; ++round) layer.run(round);
  });
}

TEST_P(Tokens, BadShapesAreRefusedOnAllRanks) {
  on_ranks(2, [](Rank& rank) {
    const auto expect = [&](const tuttiMoeShape_t& shape, ncclResult_t result, const char* text) {
      tuttiMoe_t moe = nullptr;
      expect_token_error(tuttiMoeCreate(rank.comm, &shape, &moe), result, text);
      EXPECT_EQ(moe, nullptr);
    };
    expect({8, 2, 16, 4 + rank.id, ncclBfloat16, nullptr}, ncclInvalidUsage,
           "rank 1 gave {experts 8, topK 2, hidden 16, maxTokens 5");
    expect({8, 9, 16, 4, ncclBfloat16, nullptr}, ncclInvalidArgument, "top-k must be from 1 to 8");
    expect({4096, 2, 16, 4, ncclBfloat16, nullptr}, ncclInvalidArgument, "past the limit of 2048");
    expect({8, 2, 24, 4, ncclFloat8e4m3, nullptr}, ncclInvalidArgument, "multiple of 16 bytes");
    expect({8, 2, 16, 0, ncclBfloat16, nullptr}, ncclInvalidArgument, "maxTokens must be");
    expect({8, 2, 16, 4, ncclFloat, nullptr}, ncclInvalidArgument, "not of type 7");
    expect({8, 2, 16, 4, ncclBfloat16, "ring"}, ncclInvalidArgument, "direct");
    TokenLayer(rank, few_tokens).run(0);
  });
}

TEST_P(Tokens, BadArgumentsAreRefusedBeforeAnythingRuns) {
  on_ranks(2, [](Rank& rank) {
    TokenLayer layer(rank, few_tokens);
    expect_token_error(layer.dispatch(6), ncclInvalidArgument, "from 0 to maxTokens = 5 tokens, not 6");
    expect_token_error(layer.combine(nullptr, 1), ncclInvalidArgument, "null for its answers");
    expect_token_error(
        tuttiMoeDispatch(layer.moe, layer.rows + 1, nullptr, layer.experts, layer.weights, 1, rank.stream),
        ncclInvalidArgument, "rows of dispatch must be aligned to 16");
    expect_token_error(tuttiMoeCombine(nullptr, layer.rows, layer.output, 1, rank.stream), ncclInvalidArgument,
                       "is null");
    layer.run(0);
  });
}

TEST_P(Tokens, AnExpertThatDoesNotExistIsReportedAndItsChoiceDropped) {
  for (const int expert : {7, -2, INT32_MAX}) {
    on_ranks(2, [&](Rank& rank) {
      TokenLayer layer(rank, few_tokens);
      rank.set(layer.experts, {-1, -1, -1, 6, expert, -1});
      const ncclResult_t result = error_after(rank, layer.dispatch(rank.id == 0 ? 2 : 0));
      const std::string text = "token 1 of a dispatch chose expert " + std::to_string(expert);
      if (rank.id == 0) return expect_token_error(result, ncclInvalidArgument, text.c_str());
      EXPECT_EQ(result, ncclSuccess);
      EXPECT_EQ(rank.get(layer.buffers.experts, 3), (std::vector{2, -1, -1}));
    });
  }
}

TEST_P(Tokens, CombineMustHaveTheTokensOfItsDispatch) {
  on_ranks(1, [](Rank& rank) {
    TokenLayer layer(rank, few_tokens);
    layer.run(0);
    expect_token_error(error_after(rank, layer.combine(layer.buffers.answers, 2)), ncclInvalidArgument,
                       "given 2 tokens, but the dispatch before it had 5");
  });
}

TEST_P(Tokens, RanksInDifferentPhasesAllGetAnError) {
  on_ranks(2, [](Rank& rank) {
    TokenLayer layer(rank, few_tokens);
    const ncclResult_t result = rank.id == 0 ? layer.dispatch(0) : layer.combine(layer.buffers.answers, 0);
    expect_token_error(error_after(rank, result), ncclInvalidUsage, "made combine of up to 160 bytes");
  });
}

TEST_P(Tokens, AWaitForAnAbsentRankCanBeEnded) {
  std::barrier<> over(2);
  on_ranks(2, [&](Rank& rank) {
    const TokenLayer layer(rank, few_tokens);
    if (rank.id == 0) {
      const std::jthread impatient([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        EXPECT_EQ(ncclCommRevoke(rank.comm, NCCL_REVOKE_DEFAULT), ncclSuccess);
      });
      EXPECT_EQ(layer.dispatch(0), on_gpu() ? ncclSuccess : ncclInvalidUsage);
      rank.wait();
    }
    over.arrive_and_wait();
    if (rank.id == 0) return expect_token_error(layer.dispatch(0), ncclInvalidUsage, "revoked");
    ASSERT_NCCL(ncclCommRevoke(rank.comm, NCCL_REVOKE_DEFAULT));
  });
}

TEST_P(Tokens, AHandleMayOutliveItsCommunicator) {
  tuttiMoe_t moe = nullptr;
  on_ranks(1, [&](Rank& rank) { ASSERT_NCCL(tuttiMoeCreate(rank.comm, &few_tokens, &moe)); });
  expect_token_error(tuttiMoeDispatch(moe, nullptr, nullptr, nullptr, nullptr, 0, nullptr), ncclInvalidUsage,
                     "destroyed");
  EXPECT_EQ(tuttiMoeDestroy(moe), ncclSuccess);
}

#ifdef TUTTI_HAS_GPU
using TokenGraphs = AnyBackend;
INSTANTIATE_TEST_SUITE_P(, TokenGraphs, testing::Values(RanksAs::gpu), name_of_setting);

cudaGraphExec_t token_graph_of(const Rank& rank, const std::function<ncclResult_t()>& call) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t instance = nullptr;
  EXPECT_EQ(cudaStreamBeginCapture(rank.stream, cudaStreamCaptureModeThreadLocal), cudaSuccess);
  EXPECT_EQ(call(), ncclSuccess) << ncclGetLastError(nullptr);
  EXPECT_EQ(cudaStreamEndCapture(rank.stream, &graph), cudaSuccess);
  EXPECT_EQ(cudaGraphInstantiate(&instance, graph, 0), cudaSuccess);
  EXPECT_EQ(cudaGraphUpload(instance, rank.stream), cudaSuccess);
  EXPECT_EQ(cudaGraphDestroy(graph), cudaSuccess);
  return instance;
}

TEST_P(TokenGraphs, ReplayWithOtherRoutingAmongPlainCalls) {
  for (const char* through_the_host : {"0", "1"}) {
    const ScopedVariable transport("NCCL_P2P_DISABLE", through_the_host);
    on_ranks(4, [](Rank& rank) {
      constexpr int most = 70;
      TokenLayer layer(rank, {30, 8, 2048, most, ncclFloat8e4m3, nullptr});
      cudaGraphExec_t dispatch = token_graph_of(rank, [&] { return layer.dispatch(most); });
      cudaGraphExec_t combine = token_graph_of(rank, [&] { return layer.combine(layer.buffers.answers, most); });
      rank.quiet();
      for (int round = 0; round < 8; round += 2) {
        layer.load(round);
        EXPECT_EQ(cudaGraphLaunch(dispatch, rank.stream), cudaSuccess);
        layer.expect_arrivals_and_answer(layer.buffers.answers);
        EXPECT_EQ(cudaGraphLaunch(combine, rank.stream), cudaSuccess);
        layer.expect_sums(most);
        layer.run(round + 1);
      }
      rank.quiet();
      for (cudaGraphExec_t graph : {dispatch, combine}) EXPECT_EQ(cudaGraphExecDestroy(graph), cudaSuccess);
    });
  }
}
#endif

}  // namespace
}  // namespace tutti
