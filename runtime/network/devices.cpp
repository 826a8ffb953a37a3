#include "runtime/network/devices.hpp"

#include <fmt/format.h>
#include <net/if.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <mutex>
#include <thread>

#include "runtime/bootstrap/interfaces.hpp"
#include "runtime/environment.hpp"
#include "runtime/error.hpp"
#include "runtime/log.hpp"
#include "runtime/text.hpp"

namespace tutti {
namespace {

/// Sends one message out of a NIC and back in.
class Trial final : Recipient {
 public:
  /// Throws with the reason why it failed.
  void run(const std::string& nics) {
    const std::span sent = std::span(memory_).first(trial_bytes);
    std::ranges::generate(sent, [next = 0]() mutable { return std::byte(++next % 251); });
    const std::unique_ptr<Messenger> messenger = open_messenger({.nics = nics, .interfaces = {}}, *this);
    messenger->connect(0, messenger->address(), memory_);
    messenger->send(0, {}, sent);
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (!over_ && std::chrono::steady_clock::now() < deadline) {
      if (!messenger->progress()) std::this_thread::yield();
    }
    if (!std::ranges::equal(sent, std::span(memory_).last(trial_bytes))) {
      throw RuntimeError(ncclSystemError, "a trial message did not come back");
    }
  }

 private:
  static constexpr std::size_t trial_bytes = 512 << 10;  // Large enough for UCX to use RDMA.
  static constexpr std::chrono::seconds patience{10};

  std::byte* place_for(const Envelope& /*envelope*/, std::size_t bytes) noexcept override {
    return bytes == trial_bytes ? &memory_[trial_bytes] : nullptr;
  }
  void landed(const Envelope& /*envelope*/, std::size_t /*bytes*/) noexcept override { over_ = true; }
  void broke(int /*peer*/) noexcept override { over_ = true; }

  std::vector<std::byte> memory_ = std::vector<std::byte>(2 * trial_bytes);
  bool over_ = false;
};

bool passes_trial(const std::string& nics) {
  static std::mutex mutex;
  static std::map<std::string, bool> verdicts;
  const std::scoped_lock lock(mutex);
  const auto [verdict, is_new] = verdicts.try_emplace(nics, false);
  if (!is_new) return verdict->second;
  try {
    Trial().run(nics);
    verdict->second = true;
  } catch (const RuntimeError& error) {
    warn_once(fmt::format("The NIC {} is left out, and TCP takes its place: {}", nics, error.what()));
  }
  return verdict->second;
}

std::string with_ports(const std::string& nics) {
  std::vector<std::string> names;
  for (const std::string_view item : list_items(nics, ',')) {
    std::string& name = names.emplace_back(item);
    if (name.find(':') == std::string::npos && if_nametoindex(name.c_str()) == 0) name += ":1";
  }
  return fmt::format("{}", fmt::join(names, ","));
}

/// One only, since UCX takes any two interfaces to reach each other.
std::string tcp_interface() {
  const std::string_view list = environment_text("NCCL_SOCKET_IFNAME").value_or("");
  return meeting::choose_interfaces(meeting::running_interfaces(), list).front().name;
}

}  // namespace

NetworkDevices usable_devices(const std::optional<std::string>& nic) {
  NetworkDevices devices{.nics = with_ports(nic.value_or("")), .interfaces = tcp_interface()};
  if (user_sets_ucx("NET_DEVICES")) return devices;  // That choice overrides this one.
  if (nic && !passes_trial(devices.nics)) devices.nics.clear();
  log(Subsystem::net, "UCX uses the interface {} and {}", devices.interfaces,
      devices.nics.empty() ? "no RDMA NIC" : devices.nics);
  return devices;
}

}  // namespace tutti
