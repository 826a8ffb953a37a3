#pragma once

#include <cstddef>
#include <cstdint>

// NCCL's interface to a tuner, versions 3 to 6. Its enums are ints here, and a result of 0 is success.
namespace tutti::tuner {

using Logger = void (*)(int level, unsigned long subsystems, const char* file, int line, const char* format, ...);
inline constexpr int warn_level = 2;
inline constexpr int info_level = 3;
inline constexpr unsigned long tuning_subsystem = 0x40;

struct NvlinkDomains {
  int count;
  int fewest_ranks;
  int most_ranks;
};

using InitV3 = int (*)(std::size_t ranks, std::size_t nodes, Logger log, void** context);
using InitV5 = int (*)(void** context, std::uint64_t communicator, std::size_t ranks, std::size_t nodes, Logger log,
                       const NvlinkDomains* domains, void* model_constants);

// NCCL declares `costs` as float**, but passes one flat array with a row of protocols for each algorithm.
using ChooseV3 = int (*)(void* context, int collective, std::size_t bytes, int pipelined, float* costs, int algorithms,
                         int protocols, int* channels);
using ChooseV4 = int (*)(void* context, int collective, std::size_t bytes, int pipelined, float* costs, int algorithms,
                         int protocols, int registered, int* channels);

using SizeChunk = int (*)(void* context, int collective, std::size_t bytes, int algorithm, int protocol, int channels,
                          std::size_t* chunk);

template <class Init, class Choose>
struct Plugin {
  const char* name;
  Init init;
  Choose choose;  ///< NCCL's getCollInfo.
  int (*finish)(void* context);
};

using PluginV3 = Plugin<InitV3, ChooseV3>;
using PluginV4 = Plugin<InitV3, ChooseV4>;
using PluginV5 = Plugin<InitV5, ChooseV4>;
struct PluginV6 {
  PluginV5 base;
  SizeChunk size_chunk;  ///< NCCL's getChunkSize.
};

}  // namespace tutti::tuner
