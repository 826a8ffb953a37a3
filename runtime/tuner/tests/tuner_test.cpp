#include <dlfcn.h>
#include <gmock/gmock.h>

#include <array>
#include <cstdarg>

#include "models/error.hpp"
#include "models/tests/scratch_folder.hpp"
#include "models/tuning/files.hpp"
#include "runtime/tests/scoped_variable.hpp"
#include "runtime/tuner/abi.hpp"
#include "runtime/tuner/control.h"
#include "runtime/tuning_file.hpp"

namespace {
int nccl_release = 0;
}

extern "C" [[gnu::visibility("default")]] int ncclGetVersion(int* release) {
  *release = nccl_release;
  return 0;
}

namespace tutti::tuner {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// NCCL's numbers.
enum : int { broadcast, reduce, all_gather, reduce_scatter, all_reduce, sendrecv };
enum : int { tree, ring, collnet_direct, collnet_chain, nvls, nvls_tree, pat };
enum : int { ll, ll128, simple };

constexpr Bytes mib = 1 << 20;
constexpr std::size_t usual_chunk = 128 << 10;

std::vector<std::string> warnings;
std::vector<std::string> infos;

void record(int level, unsigned long subsystems, const char* /*file*/, int /*line*/, const char* format, ...) {
  std::array<char, 1024> text{};
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text.data(), text.size(), format, arguments);
  va_end(arguments);
  EXPECT_THAT(level, testing::AnyOf(2, 3));
  EXPECT_EQ(subsystems, 0x40);
  (level == 2 ? warnings : infos).emplace_back(text.data());
}

template <class Symbol>
Symbol& exported(const char* name) {
  static void* const plugin = dlopen(TUTTI_TUNER, RTLD_NOW | RTLD_LOCAL);
  void* symbol = plugin != nullptr ? dlsym(plugin, name) : nullptr;
  if (symbol == nullptr) throw std::runtime_error(dlerror());
  return *reinterpret_cast<Symbol*>(symbol);
}

struct Outcome {
  int algorithm = -1;  // With `protocol`, the one cost that changed.
  int protocol = -1;
  int channels = 0;

  bool operator==(const Outcome&) const = default;
};
constexpr Outcome untouched;

/// Calls the plugin as a communicator of NCCL does.
class Comm {
 public:
  explicit Comm(int abi, int ranks = 8, int nodes = 1) : abi_(abi) {
    const NvlinkDomains domains{nodes, ranks / nodes, ranks / nodes};
    EXPECT_EQ(0, abi == 3   ? v3_.init(ranks, nodes, record, &context_)
                 : abi == 4 ? v4_.init(ranks, nodes, record, &context_)
                            : newer().init(&context_, 1, ranks, nodes, record, &domains, nullptr));
  }
  Comm(const Comm&) = delete;
  Comm& operator=(const Comm&) = delete;
  ~Comm() { EXPECT_EQ(0, (abi_ == 3 ? v3_.finish : abi_ == 4 ? v4_.finish : newer().finish)(context_)); }

  Outcome ask(int collective, Bytes size) {
    std::array<float, 21> after = costs;
    Outcome outcome;
    EXPECT_EQ(0, abi_ == 3 ? v3_.choose(context_, collective, size, 1, after.data(), algorithms, 3, &outcome.channels)
                           : (abi_ == 4 ? v4_.choose : newer().choose)(context_, collective, size, 1, after.data(),
                                                                       algorithms, 3, 0, &outcome.channels));
    for (int i = 0; i < 21; ++i) {
      if (after.at(i) == costs.at(i)) continue;
      EXPECT_TRUE(after.at(i) == 0 && outcome.algorithm < 0);
      outcome = {i / 3, i % 3, outcome.channels};
    }
    return outcome;
  }

  std::size_t chunk(int algorithm, int protocol, Bytes share = mib / 4) {
    std::size_t bytes = usual_chunk;
    EXPECT_EQ(0, v6_.size_chunk(context_, all_reduce, share, algorithm, protocol, 1, &bytes));
    return bytes;
  }

  std::array<float, 21> costs = {9, -1, 8, 7, 6, 5, -1, -1, 9, -1, -1, 9, -1, -1, 9, -1, -1, 9, -1, -1, 9};
  int algorithms = 7;

 private:
  [[nodiscard]] const PluginV5& newer() const { return abi_ == 5 ? v5_ : v6_.base; }

  const PluginV3& v3_ = exported<PluginV3>("ncclTunerPlugin_v3");
  const PluginV4& v4_ = exported<PluginV4>("ncclTunerPlugin_v4");
  const PluginV5& v5_ = exported<PluginV5>("ncclTunerPlugin_v5");
  const PluginV6& v6_ = exported<PluginV6>("ncclTunerPlugin_v6");
  int abi_;
  void* context_ = nullptr;
};

class Tuner : public testing::Test {
 protected:
  Tuner() {
    warnings.clear();
    infos.clear();
    nccl_release = 23203;
    exported<PluginV6>("ncclTunerPlugin_v6");  // Once it is loaded, load_tuning_file() finds it by its name.
  }

  std::string use_file(const std::string& text, const std::string& name = "t.yaml") {
    variable_.set(folder_.write(name, text));
    return folder_.path(name);
  }

  std::string use_ranges(const std::string& ranges, const std::string& head = "library: nccl") {
    return use_file(
        fmt::format("{0}\njobs: [{{collectives: {{all_reduce: [{1}], all_gather: [{1}]}}}}]", head, ranges));
  }

  ScratchFolder folder_;
  ScopedVariable variable_{"TUTTI_TUNING_FILE", ""};
};

class EachAbi : public Tuner, public testing::WithParamInterface<int> {};
INSTANTIATE_TEST_SUITE_P(, EachAbi, testing::Values(3, 4, 5, 6), testing::PrintToStringParamName());

TEST_P(EachAbi, ChangesNothingOutsideItsRanges) {
  const std::string path = use_ranges("{from: 1M, to: 4M, algo: ring, proto: ll128, channels: 4}");
  Comm comm(GetParam());
  for (const Bytes size : {mib, 4 * mib}) EXPECT_EQ(comm.ask(all_reduce, size), (Outcome{ring, ll128, 4}));
  for (const Bytes size : {Bytes{0}, mib - 1, 4 * mib + 1, 64 * mib}) EXPECT_EQ(comm.ask(all_reduce, size), untouched);
  for (const int other : std::vector<int>{broadcast, reduce, reduce_scatter, sendrecv}) {
    EXPECT_EQ(comm.ask(other, mib), untouched);
  }
  EXPECT_THAT(warnings, IsEmpty());
  const std::string digest = fmt::format("{:016x}", tuning::read_table(path).table.digest());
  EXPECT_THAT(infos, ElementsAre(AllOf(HasSubstr(path), HasSubstr(digest)),
                                 HasSubstr("1048576 bytes, all_reduce from 1 MiB to 4 MiB: ring ll128 4"),
                                 HasSubstr("4194304 bytes")));
}

TEST_P(EachAbi, SkipsARuleThatNcclCannotRun) {
  use_ranges("{to: 1K, algo: tree, proto: ll128, channels: 2}, {from: 2K, algo: pat, proto: simple, channels: 2}");
  Comm comm(GetParam());
  EXPECT_EQ(comm.ask(all_reduce, 8), untouched);
  EXPECT_EQ(comm.ask(all_reduce, mib), (Outcome{pat, simple, 2}));
  comm.algorithms = 6;  // As before NCCL 2.23.
  EXPECT_EQ(comm.ask(all_reduce, mib), untouched);
}

TEST_P(EachAbi, WarnsOnceOfATableThatItCannotUse) {
  const std::string good = "{algo: ring, proto: ll}";
  const auto expect_warning = [&](const std::string& cause) {
    warnings.clear();
    for (int i = 0; i < 2; ++i) EXPECT_EQ(Comm(GetParam(), 16).ask(all_reduce, mib), untouched);
    EXPECT_THAT(warnings, ElementsAre(HasSubstr(cause)));
  };
  variable_.set(folder_.path("%s%n.yaml"));
  expect_warning("%s%n.yaml': No such file");
  use_file("jobs: [");
  expect_warning("not valid YAML");
  use_ranges(good, "library: tutti");
  expect_warning("for Tutti's own library");
  use_ranges(good, "library: nccl\nsystem: {gpus_per_node: 8, nodes_per_domain: 1}");
  expect_warning("at most 8 GPUs, but this job has 16");
  use_ranges("{to: 1M, algo: ring, proto: ll}, {from: 2M, algo: one_shot, proto: ll}");
  expect_warning("unknown NCCL algorithm 'one_shot'");
}

TEST_P(EachAbi, TakesTheRulesOfItsOwnJob) {
  use_file("allreduce,0,9,tree,ll,1,2,16\nallreduce,0,99,ring,ll,2,-1,16\nallreduce,0,999,ring,simple,0,2,-1\n",
           "t.csv");
  EXPECT_EQ(Comm(GetParam(), 16, 2).ask(all_reduce, 8), (Outcome{tree, ll, 1}));
  EXPECT_EQ(Comm(GetParam(), 16, 1).ask(all_reduce, 8), (Outcome{ring, ll, 2}));
  EXPECT_EQ(Comm(GetParam(), 16, 2).ask(all_reduce, 500), (Outcome{ring, simple, 0}));
  EXPECT_EQ(Comm(GetParam(), 8, 1).ask(all_reduce, 8), untouched);
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Tuner, NeedsNoTable) {
  EXPECT_EQ(Comm(6).ask(all_reduce, mib), untouched);
  EXPECT_THAT(warnings, IsEmpty());
  EXPECT_THAT(infos, ElementsAre(HasSubstr("TUTTI_TUNING_FILE is not set")));
}

TEST_F(Tuner, RanksThatShareADeviceFitAnyDomain) {
  use_ranges("{algo: ring, proto: ll}",
             "library: nccl\nsystem: {gpus_per_node: 1, nodes_per_domain: 1, shares_device: true}");
  EXPECT_EQ(Comm(6).ask(all_reduce, mib), (Outcome{ring, ll, 0}));
}

TEST_F(Tuner, GivesNoChannelsThatNcclWouldNotCheck) {
  use_ranges(
      "{to: 1, algo: ring, proto: ll, channels: 200}, {from: 2, to: 2, algo: nvls, proto: simple, channels: 48},"
      "{from: 3, algo: collnet_chain, proto: simple, channels: 48}");
  EXPECT_EQ(Comm(6).ask(all_reduce, 1).channels, 127);
  EXPECT_EQ(Comm(6).ask(all_reduce, 2), (Outcome{nvls, simple, 48}));
  EXPECT_EQ(Comm(6, 16, 2).ask(all_reduce, 2), (Outcome{nvls, simple, 0}));
  EXPECT_EQ(Comm(6).ask(all_reduce, 3), (Outcome{collnet_chain, simple, 0}));
  for (const auto& [release, channels] : {std::pair{22809, 127}, {22902, 0}, {23007, 0}, {0, 0}, {23203, 127}}) {
    nccl_release = release;
    EXPECT_EQ(Comm(5).ask(all_gather, 1), (Outcome{ring, ll, channels})) << release;
  }
}

TEST_F(Tuner, GivesAChunkOnlyWhereAllCallsOfAGroupHaveIt) {
  use_ranges("{from: 1M, to: 4M, algo: ring, proto: simple, chunk: 64K}");
  Comm comm(6);
  const auto chunk_of_group = [&](const std::vector<Bytes>& sizes) {
    for (const Bytes size : sizes) comm.ask(all_reduce, size);
    const std::size_t first = comm.chunk(ring, simple, 2 * mib);
    EXPECT_EQ(comm.chunk(ring, simple, 16), first);
    return first;
  };
  EXPECT_EQ(chunk_of_group({2 * mib}), 64 << 10);
  EXPECT_EQ(comm.chunk(ring, ll), usual_chunk);
  EXPECT_EQ(chunk_of_group({64 * mib}), usual_chunk);  // Though one channel's share lies in the range.
  EXPECT_EQ(chunk_of_group({mib, 4 * mib}), 64 << 10);
  EXPECT_EQ(chunk_of_group({8, 64 * mib, mib}), usual_chunk);
  EXPECT_EQ(chunk_of_group({mib, 64 * mib}), usual_chunk);
  EXPECT_EQ(chunk_of_group({mib}), 64 << 10);
}

TEST_F(Tuner, KeepsChunksWithinGrainsAndBuffers) {
  use_ranges(
      "{to: 1, algo: ring, proto: ll128, chunk: 1}, {from: 2, to: 2, algo: nvls, proto: simple, chunk: 512K},"
      "{from: 3, algo: tree, proto: simple, chunk: 512K}");
  Comm comm(6);
  const auto chunk_at = [&](Bytes size) {
    const Outcome outcome = comm.ask(all_reduce, size);
    return comm.chunk(outcome.algorithm, outcome.protocol);
  };
  EXPECT_EQ(chunk_at(1), 4096);
  EXPECT_EQ(chunk_at(2), usual_chunk);
  EXPECT_EQ(chunk_at(3), 512 << 10);
}

TEST_F(Tuner, TheLibraryGetsTheTableThroughThePlugin) {
  EXPECT_EQ(load_tuning_file(), nullptr);
  const std::string path = use_file(
      "library: tutti\nsystem: {topology: t, device: h100, gpus_per_node: 4, nodes_per_domain: 2, shares_device: yes}\n"
      "calls: {direct: true}\njobs:\n- {ranks: 8, nodes: 2, domains: 1, collectives: {gather: [{from: 3, to: 9, "
      "algo: one_shot, proto: ll128, channels: 5, chunk: 1K, reason: Why}], reduce: []}}\n- collectives: {}\n");
  const auto file = load_tuning_file();
  EXPECT_EQ(file->path, path);
  EXPECT_TRUE(file->table == tuning::read_table(path).table);
  EXPECT_EQ(load_tuning_file(), file);
  use_file("library: tutti\njob: 1\n");
  EXPECT_THAT(load_tuning_file, testing::ThrowsMessage<InputError>(HasSubstr("t.yaml:2: unknown key 'job'")));
}

class ForcedTunerDeathTest : public Tuner {
 protected:
  void force_in_turn() {
    auto& force = exported<decltype(tuttiTunerForce)>("tuttiTunerForce");
    auto& was_obeyed = exported<decltype(tuttiTunerWasObeyed)>("tuttiTunerWasObeyed");
    use_ranges("{algo: ring, proto: ll, channels: 2, chunk: 8K}");
    Comm comm(6);

    force("Tree", "simple", 3, 65536);
    EXPECT_FALSE(was_obeyed());
    Comm symmetric(6);
    symmetric.costs.fill(-1);
    EXPECT_EQ(symmetric.ask(all_reduce, mib), untouched);
    EXPECT_EQ(comm.ask(all_reduce, mib), (Outcome{tree, simple, 3}));
    EXPECT_EQ(comm.chunk(tree, simple), 65536);
    EXPECT_TRUE(was_obeyed());

    for (const char* algorithm : {"tree", "one_shot"}) {
      force(algorithm, "ll128", 3, 0);
      EXPECT_EQ(comm.ask(all_reduce, mib), untouched);
      EXPECT_FALSE(was_obeyed());
    }

    force(nullptr, nullptr, 0, 0);
    EXPECT_EQ(comm.ask(all_reduce, mib), untouched);
    EXPECT_EQ(comm.chunk(ring, ll), usual_chunk);
    EXPECT_TRUE(was_obeyed());
    std::_Exit(HasFailure() ? 1 : 0);
  }
};

// In a process of its own, since forcing cannot be undone.
TEST_F(ForcedTunerDeathTest, OverridesTheTable) {
  EXPECT_EXIT(force_in_turn(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace tutti::tuner
