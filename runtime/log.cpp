#include "runtime/log.hpp"

#include <fmt/chrono.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <memory>
#include <mutex>
#include <set>
#include <system_error>

#include "models/names.hpp"
#include "models/printable.hpp"
#include "runtime/environment.hpp"
#include "runtime/include/nccl.h"
#include "runtime/text.hpp"

namespace tutti {
namespace {

enum class Level : std::uint8_t { none, version, warn, info };

/// In the order of Subsystem.
constexpr auto subsystem_names = std::to_array<std::string_view>(
    {"INIT", "BOOTSTRAP", "ENV", "COLL", "TUNING", "GRAPH", "NET", "P2P", "SHM", "NVLS", "REG"});
constexpr unsigned all_subsystems = (1U << subsystem_names.size()) - 1;
constexpr unsigned not_read_yet = ~0U;

constinit std::atomic<unsigned> logged_subsystems = not_read_yet;
constinit thread_local int thread_device = 0;

Level level_asked_for() {
  const std::string_view name = environment_text("NCCL_DEBUG").value_or("");
  if (same_name(name, "VERSION")) return Level::version;
  if (same_name(name, "WARN")) return Level::warn;
  return same_name(name, "INFO") || same_name(name, "ABORT") || same_name(name, "TRACE") ? Level::info : Level::none;
}

/// NCCL has more subsystems, so other names are no error.
unsigned subsystems_asked_for() {
  std::string_view list = environment_text("NCCL_DEBUG_SUBSYS").value_or("INIT,BOOTSTRAP,ENV");
  const bool excludes = remove_mark(list, '^');
  unsigned named = 0;
  for (const std::string& name : list_items(list, ',')) {
    for (std::size_t bit = 0; bit < subsystem_names.size(); ++bit) {
      if (same_name(name, subsystem_names[bit]) || same_name(name, "ALL")) named |= 1U << bit;
    }
  }
  return excludes ? all_subsystems & ~named : named;
}

std::string short_host_name() {
  return cut(host_name(), ".").first;
}

std::string path_asked_for() {
  const std::string_view pattern = environment_text("NCCL_DEBUG_FILE").value_or("");
  std::string path;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const std::string_view pair = pattern.substr(at, 2);
    if (pair == "%h") {
      path += short_host_name();
    } else if (pair == "%p") {
      path += std::to_string(getpid());
    } else {
      path += pattern[at];
      if (pair != "%%") continue;
    }
    ++at;
  }
  return path;
}

class Log {
 public:
  /// Holds the lock, with the variables read for this process.
  [[nodiscard]] std::unique_lock<std::mutex> enter() {
    std::unique_lock lock(mutex_);
    if (logged_subsystems == not_read_yet || process_ != getpid()) configure();
    return lock;
  }

  void reset() {
    const std::lock_guard lock(mutex_);
    logged_subsystems = not_read_yet;
    file_.reset();
    path_.clear();
  }

  void info(std::string_view text) {
    write(destination(), fmt::format("{} NCCL INFO {}\n", origin(), printable(std::string(text))));
  }

  void error(std::string_view text) {
    if (level_ >= Level::warn) warn(destination(), text);
  }

  void warn(std::string_view text) const { warn(level_ >= Level::warn ? destination() : stderr, text); }

  void warn_once(std::string_view text) {
    if (warned_.emplace(text).second) warn(text);
  }

 private:
  struct CloseFile {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  void configure() {
    process_ = getpid();
    host_ = short_host_name();
    level_ = level_asked_for();
    if (level_ >= Level::warn) open(path_asked_for());
    const std::string version =
        fmt::format("NCCL version {}.{}.{}+tutti (Tutti {})", NCCL_MAJOR, NCCL_MINOR, NCCL_PATCH, TUTTI_RELEASE);
    if (level_ == Level::info) {
      info(version);
    } else if (level_ != Level::none) {
      write(destination(), version + '\n');
    }
    logged_subsystems = level_ == Level::info ? subsystems_asked_for() : 0;
  }

  void open(const std::string& path) {
    if (path == path_) return;  // The child of a fork must not empty its parent's file.
    path_ = path;
    file_.reset(path.empty() ? nullptr : std::fopen(path.c_str(), "we"));
    if (file_ || path.empty()) return;
    warn(stdout, fmt::format("NCCL_DEBUG_FILE: cannot write {}: {}", path, std::generic_category().message(errno)));
  }

  [[nodiscard]] std::FILE* destination() const { return file_ ? file_.get() : stdout; }
  [[nodiscard]] std::string origin() const {
    return fmt::format("{}:{}:{} [{}]", host_, process_, gettid(), thread_device);
  }

  void warn(std::FILE* file, std::string_view text) const {
    write(file, fmt::format("[{:%F %T}] {} NCCL WARN {}\n", fmt::localtime(std::time(nullptr)), origin(),
                            printable(std::string(text))));
  }

  /// A full disk is no reason to fail a job.
  static void write(std::FILE* file, const std::string& line) {
    std::fwrite(line.data(), 1, line.size(), file);
    std::fflush(file);
  }

  std::mutex mutex_;
  pid_t process_ = 0;
  std::string host_;
  Level level_ = Level::none;
  std::string path_;
  std::unique_ptr<std::FILE, CloseFile> file_;
  std::set<std::string> warned_;
};

/// Never destroyed: static objects may end communicators, and the switchboard's thread outlasts them all.
union Lasting {
  Lasting() : log() {}
  ~Lasting() {}  // NOLINT(modernize-use-equals-default): that would delete it.
  Log log;
};
[[gnu::init_priority(102)]] Lasting lasting;
Log& process_log = lasting.log;

}  // namespace

bool is_logged(Subsystem subsystem) {
  unsigned subsystems = logged_subsystems.load(std::memory_order_relaxed);
  if (subsystems == not_read_yet) {
    const auto lock = process_log.enter();
    subsystems = logged_subsystems;
  }
  return (subsystems >> static_cast<unsigned>(subsystem) & 1) != 0;
}

void log_line(Subsystem subsystem, std::string_view text) {
  if (!is_logged(subsystem)) return;
  const auto lock = process_log.enter();
  process_log.info(text);
}

void log_error(std::string_view text) {
  const auto lock = process_log.enter();
  process_log.error(text);
}

void warn(std::string_view text) {
  const auto lock = process_log.enter();
  process_log.warn(text);
}

void warn_once(std::string_view text) {
  const auto lock = process_log.enter();
  process_log.warn_once(text);
}

void reset_log() {
  process_log.reset();
}

void set_log_device(int device) {
  thread_device = device;
}

}  // namespace tutti
