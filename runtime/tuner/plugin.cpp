#include "runtime/tuner/tuner.hpp"

// What NCCL calls. Any result but success would fail its init or its collective, so there is no other.
namespace tutti::tuner {
namespace {

constexpr int success = 0;

int start(void** context, std::size_t ranks, std::size_t nodes, Logger logger, const NvlinkDomains* domains, int abi) {
  Job job{static_cast<int>(ranks), std::max(1, static_cast<int>(nodes))};
  job.largest_domain = domains != nullptr ? domains->most_ranks : (job.ranks + job.nodes - 1) / job.nodes;
  try {
    *context = new Tuner(job, logger, abi);
  } catch (const std::exception&) {  // No memory is left.
    *context = nullptr;
  }
  return success;
}

int init_v3(std::size_t ranks, std::size_t nodes, Logger logger, void** context) {
  return start(context, ranks, nodes, logger, nullptr, 3);
}

int init_v5(void** context, std::uint64_t /*communicator*/, std::size_t ranks, std::size_t nodes, Logger logger,
            const NvlinkDomains* domains, void* /*model_constants*/) {
  return start(context, ranks, nodes, logger, domains, 5);
}

int choose_v3(void* context, int collective, std::size_t bytes, int /*pipelined*/, float* costs, int algorithms,
              int protocols, int* channels) {
  if (context != nullptr)
    static_cast<Tuner*>(context)->choose(collective, bytes, {costs, algorithms, protocols}, *channels);
  return success;
}

int choose_v4(void* context, int collective, std::size_t bytes, int pipelined, float* costs, int algorithms,
              int protocols, int /*registered*/, int* channels) {
  return choose_v3(context, collective, bytes, pipelined, costs, algorithms, protocols, channels);
}

int size_chunk(void* context, int collective, std::size_t /*bytes*/, int algorithm, int protocol, int /*channels*/,
               std::size_t* chunk) {
  if (context != nullptr) static_cast<Tuner*>(context)->size_chunk(collective, algorithm, protocol, *chunk);
  return success;
}

int finish(void* context) {
  delete static_cast<Tuner*>(context);
  return success;
}

}  // namespace

// NCCL takes the newest that it knows.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
[[gnu::visibility("default")]] extern const PluginV3 ncclTunerPlugin_v3 = {"Tutti", init_v3, choose_v3, finish};
[[gnu::visibility("default")]] extern const PluginV4 ncclTunerPlugin_v4 = {"Tutti", init_v3, choose_v4, finish};
[[gnu::visibility("default")]] extern const PluginV5 ncclTunerPlugin_v5 = {"Tutti", init_v5, choose_v4, finish};
[[gnu::visibility("default")]] extern const PluginV6 ncclTunerPlugin_v6 = {{"Tutti", init_v5, choose_v4, finish},
                                                                           size_chunk};
}
// NOLINTEND(readability-identifier-naming)

}  // namespace tutti::tuner
