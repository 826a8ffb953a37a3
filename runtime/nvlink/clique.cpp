#include "runtime/nvlink/clique.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "models/hash.hpp"
#include "runtime/environment.hpp"
#include "runtime/log.hpp"

namespace tutti {
namespace {

/// nvmlGpuFabricInfo_v2_t.
struct FabricInfo {
  unsigned version = sizeof(FabricInfo) | 2U << 24;
  std::array<unsigned char, 16> cluster{};
  int status = 0;
  unsigned clique = 0;
  unsigned char state = 0;
  unsigned health = 0;
};
constexpr unsigned char state_completed = 3;

/// The arguments stand in for the function's declaration.
template <class... Args>
bool succeeds(void* library, const char* function, Args... args) {
  const auto call = reinterpret_cast<int (*)(Args...)>(dlsym(library, function));
  return call != nullptr && call(args...) == 0;
}

FabricInfo ask_nvml(const char* bus_id, const char* file) {
  const std::unique_ptr<void, int (*)(void*)> nvml(dlopen(file, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE), dlclose);
  if (!nvml || !succeeds(nvml.get(), "nvmlInit_v2")) return {};
  void* device = nullptr;
  FabricInfo info;
  const bool known = succeeds(nvml.get(), "nvmlDeviceGetHandleByPciBusId_v2", bus_id, &device) &&
                     succeeds(nvml.get(), "nvmlDeviceGetGpuFabricInfoV", device, static_cast<void*>(&info));
  succeeds(nvml.get(), "nvmlShutdown");  // NVML counts its users.
  return known ? info : FabricInfo{};
}

/// Starting NVML is slow, and a job may make many communicators.
FabricInfo fabric_info(const char* bus_id, const char* file) {
  static std::mutex mutex;
  static std::map<std::pair<std::string, std::string>, FabricInfo> answers;
  const std::lock_guard lock(mutex);
  const auto [answer, is_new] = answers.try_emplace({bus_id, file});
  if (is_new) answer->second = ask_nvml(bus_id, file);
  return answer->second;
}

}  // namespace

std::uint64_t nvml_clique(const char* bus_id, const char* library) {
  if (environment_count("NCCL_MNNVL_ENABLE", 0, INT32_MAX) == 0) return 0;
  const FabricInfo info = fabric_info(bus_id, library);
  const auto cluster = std::bit_cast<std::array<std::uint64_t, 2>>(info.cluster);
  // A board whose switches serve only its own host has a fabric too, but no cluster.
  if (info.state != state_completed || info.status != 0 || (cluster[0] | cluster[1]) == 0) {
    log(Subsystem::p2p, "GPU {} has no NVLink to other hosts", bus_id);
    return 0;
  }
  log(Subsystem::p2p, "GPU {} is in NVLink clique {}", bus_id, info.clique);
  return std::max<std::uint64_t>(1, hash_of(cluster[0], cluster[1], info.clique));
}

}  // namespace tutti
