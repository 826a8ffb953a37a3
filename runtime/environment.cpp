#include "runtime/environment.hpp"

#include <fmt/ranges.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <fstream>
#include <map>
#include <mutex>
#include <set>

#include "models/hash.hpp"
#include "models/text_file.hpp"
#include "runtime/log.hpp"
#include "runtime/text.hpp"

namespace tutti {
namespace {

constexpr auto honoured = std::to_array<std::string_view>({"NCCL_ALGO",
                                                           "NCCL_CONF_FILE",
                                                           "NCCL_DEBUG",
                                                           "NCCL_DEBUG_FILE",
                                                           "NCCL_DEBUG_SUBSYS",
                                                           "NCCL_HOSTID",
                                                           "NCCL_IB_HCA",
                                                           "NCCL_MAX_CTAS",
                                                           "NCCL_MIN_CTAS",
                                                           "NCCL_MULTI_RANK_GPU_ENABLE",
                                                           "NCCL_P2P_DIRECT_DISABLE",
                                                           "NCCL_RUN_DIAGNOSTICS",
                                                           "NCCL_P2P_DISABLE",
                                                           "NCCL_PROTO",
                                                           "NCCL_SHM_DISABLE",
                                                           "NCCL_SOCKET_IFNAME",
                                                           "NCCL_TOPO_DUMP_FILE",
                                                           "NCCL_TOPO_FILE",
                                                           "NCCL_MNNVL_ENABLE",
                                                           "NCCL_NVLS_ENABLE"});

struct ConfFile {
  std::map<std::string, std::string, std::less<>> values;
  std::string problem;
};

std::string without_quotes_or_comment(const std::string& value) {
  if (value.starts_with('"') || value.starts_with('\'')) return value.substr(1, value.find(value[0], 1) - 1);
  return cut(cut(value, " #").first, "\t#").first;
}

ConfFile parse_conf_file(const std::string& path) {
  ConfFile file;
  try {
    const std::string text = plain_text(read_file(path, Bytes{1 << 20}), path);
    for (const std::string& line : list_items(text, '\n')) {
      if (line.starts_with('#') || line.find('=') == std::string::npos) continue;
      const auto [words, value] = cut(line, "=");
      const std::string name = words.starts_with("export ") ? cut(words, " ").second : words;
      file.values.emplace(name, without_quotes_or_comment(value));  // As in NCCL, the first one counts.
    }
  } catch (const InputError& error) {
    file.problem = error.what();
  }
  return file;
}

// Made early and so destroyed late: other static objects may end communicators.
[[gnu::init_priority(101)]] std::map<std::string, ConfFile> conf_files;
std::mutex conf_files_mutex;

const ConfFile& conf_file(const std::string& path) {
  const std::lock_guard lock(conf_files_mutex);
  const auto known = conf_files.find(path);
  return known != conf_files.end() ? known->second : conf_files[path] = parse_conf_file(path);
}

std::optional<std::string_view> unless_empty(const char* text) {
  if (text == nullptr || *text == '\0') return std::nullopt;
  return text;
}

std::string home_folder() {
  if (const auto home = unless_empty(std::getenv("HOME"))) return std::string(*home);
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> strings{};
  getpwuid_r(getuid(), &entry, strings.data(), strings.size(), &found);
  return found != nullptr ? entry.pw_dir : "";
}

/// The one that wins comes first.
std::array<const ConfFile*, 2> conf_files_in_use() {
  const auto chosen = unless_empty(std::getenv("NCCL_CONF_FILE"));
  return {&conf_file(chosen ? std::string(*chosen) : home_folder() + "/.nccl.conf"), &conf_file("/etc/nccl.conf")};
}

std::set<std::string> all_names() {
  std::set<std::string> names;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) names.insert(cut(*entry, "=").first);
  for (const ConfFile* file : conf_files_in_use()) {
    for (const auto& [name, value] : file->values) names.insert(name);
  }
  return names;
}

}  // namespace

std::optional<std::string_view> environment_text(const char* name) {
  if (const char* value = std::getenv(name)) return unless_empty(value);
  for (const ConfFile* file : conf_files_in_use()) {
    const auto found = file->values.find(name);
    if (found != file->values.end()) return unless_empty(found->second.c_str());
  }
  return std::nullopt;
}

std::optional<int> environment_count(const char* name, int least, int most) {
  const auto text = environment_text(name);
  if (!text) return std::nullopt;
  return blaming(name, [&] { return parse_count(*text, least, most); });
}

void report_ignored_variables() {
  static std::atomic<pid_t> reported_by = 0;
  if (reported_by.exchange(getpid()) == getpid()) return;

  const std::string& problem = conf_files_in_use()[0]->problem;
  if (unless_empty(std::getenv("NCCL_CONF_FILE")) && !problem.empty()) warn_once("NCCL_CONF_FILE: " + problem);
  std::vector<std::string> ignored;
  for (const std::string& name : all_names()) {
    if (!name.starts_with("NCCL_") && !name.starts_with("RCCL_")) continue;
    const auto value = environment_text(name.c_str());
    if (!value || name == "NCCL_VERSION") continue;  // NVIDIA's images set it, though NCCL never reads it.
    if (std::ranges::find(honoured, name) == honoured.end()) {
      ignored.push_back(name);
    } else {
      log(Subsystem::env, "{} set by environment to {}", name, *value);
    }
  }
  if (!ignored.empty()) log_error(fmt::format("Tutti ignores {}", fmt::join(ignored, ", ")));
}

std::uint64_t host_identity() {
  std::string name(environment_text("NCCL_HOSTID").value_or(""));
  if (name.empty()) {
    std::getline(std::ifstream("/proc/sys/kernel/random/boot_id"), name);
    name += host_name();
  }
  return hash_of_text(name);
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace tutti
