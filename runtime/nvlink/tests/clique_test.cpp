#include "runtime/nvlink/clique.hpp"

#include "runtime/nvlink/tests/exact_calls.hpp"
#include "runtime/nvlink/tests/pretend_gpu.hpp"
#include "runtime/tests/scoped_variable.hpp"

namespace tutti {
namespace {

constexpr std::string_view transport_warning = "peer memory does not work between some ranks";

TEST(Clique, IsNamedByClusterAndId) {
  const std::uint64_t clique = nvml_clique("9 0 3 0", MOCK_NVML);
  EXPECT_NE(clique, 0);
  EXPECT_EQ(nvml_clique("9 0 3 0", MOCK_NVML), clique);
  EXPECT_NE(nvml_clique("9 1 3 0", MOCK_NVML), clique);
  EXPECT_NE(nvml_clique("8 0 3 0", MOCK_NVML), clique);
}

TEST(Clique, IsZeroUnlessTheGpuHasJoinedACluster) {
  for (const char* gpu : {"0 1 3 0", "9 1 2 0", "9 1 3 999", "unsupported"}) EXPECT_EQ(nvml_clique(gpu, MOCK_NVML), 0);
  EXPECT_EQ(nvml_clique("9 1 3 0", MOCK_NVML ".missing"), 0);
  const ScopedVariable off("NCCL_MNNVL_ENABLE", "0");
  EXPECT_EQ(nvml_clique("9 1 3 0", MOCK_NVML), 0);
}

std::vector<PretendGpu> two_hosts() {
  return {{0, "one", 7}, {1, "one", 7}, {2, "two", 7}, {3, "two", 7}};
}

std::string log_of_collectives(const std::vector<PretendGpu>& gpus) {
  return on_pretend_gpus(gpus, [](Communicator& communicator) {
    for (const Collective collective : {Collective::all_reduce, Collective::all_gather}) {
      expect_exact(communicator, {.collective = collective, .count = 1001});
    }
  });
}

TEST(Clique, JoinsHostsByPeerMemory) {
  const std::string log = log_of_collectives(two_hosts());
  EXPECT_EQ(occurrences("peer memory works", log), 16) << log;
  EXPECT_EQ(occurrences("UCX", log), 0);
  EXPECT_EQ(occurrences(transport_warning, log), 0);
}

TEST(Clique, SharesMulticastByAFabricHandle) {
  const ScopedVariable algorithm("NCCL_ALGO", "NVLS");
  on_pretend_gpus(two_hosts(),
                  [](Communicator& communicator) { EXPECT_EQ(expect_exact(communicator, {.count = 1001}), "nvls"); });
}

TEST(Clique, DiagnosticsNameThePathThatDoesNotDeliver) {
  const ScopedVariable diagnostics("NCCL_RUN_DIAGNOSTICS", "1");
  const ScopedVariable timeout("TUTTI_PEER_TIMEOUT", "2");
  for (const auto& [defect, receiver, what, sender] :
       {std::tuple(Defect::receives_are_garbled, 1, "wrong", 0), {Defect::sends_vanish, 2, "no", 1}}) {
    std::vector<PretendGpu> gpus = gpus_of_one_host(3);
    gpus[1].defect = defect;
    const std::string log = on_pretend_gpus(gpus, {});
    EXPECT_EQ(occurrences(fmt::format("NCCL_RUN_DIAGNOSTICS: rank {} (", receiver), log), 3) << log;
    EXPECT_EQ(occurrences(fmt::format("got {} data from rank {} (", what, sender), log), 3) << log;
  }
}

#ifdef TUTTI_HAS_UCX

TEST(Clique, EndsWhereItsNameDoes) {
  for (const std::uint64_t other : {0, 8}) {
    std::vector<PretendGpu> gpus = two_hosts();
    gpus[2].clique = gpus[3].clique = other;
    const std::string log = log_of_collectives(gpus);
    EXPECT_EQ(occurrences("peer memory works", log), 8) << log;
    EXPECT_EQ(occurrences("uses UCX", log), 4);
    EXPECT_EQ(occurrences(transport_warning, log), 0);
  }
}

class CliqueDefect : public testing::TestWithParam<Defect> {};
INSTANTIATE_TEST_SUITE_P(, CliqueDefect, testing::Values(Defect::no_imex, Defect::import_fails, Defect::writes_vanish));

TEST_P(CliqueDefect, OnOneHostFallsBackWithOneWarning) {
  std::vector<PretendGpu> gpus = two_hosts();
  gpus[2].defect = gpus[3].defect = GetParam();
  const std::string log = log_of_collectives(gpus);
  EXPECT_EQ(occurrences("rank 0 to rank 1: peer memory works", log), 1) << log;
  EXPECT_EQ(occurrences("rank 0 to rank 2: peer memory does not work", log), 1);
  EXPECT_EQ(occurrences("rank 2 to rank 0: peer memory does not work", log), 1);
  EXPECT_EQ(occurrences("uses UCX", log), 4);
  EXPECT_EQ(occurrences("does without NVLS multicast", log), 4);
  EXPECT_EQ(occurrences(transport_warning, log), 1);
}

#endif

}  // namespace
}  // namespace tutti
