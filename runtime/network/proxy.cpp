#include "runtime/network/proxy.hpp"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "runtime/error.hpp"
#include "runtime/log.hpp"
#include "runtime/network/devices.hpp"
#include "runtime/network/link.hpp"

namespace tutti {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// After work the thread spins for a while. Then it sleeps for a fraction of the time that it has been idle.
constexpr Clock::duration spin_time = 1ms;
constexpr Clock::duration longest_sleep = 1ms;
constexpr int idle_time_per_sleep = 32;
/// A rank may abort as soon as its last call is over, while peers still need what it sent.
constexpr Clock::duration wait_after_abort = 500ms;
constexpr int nobody = -1;

}  // namespace

class Proxy::Thread final : Recipient {
 public:
  Thread(const MailboxShape& shape, const std::optional<std::string>& nic)
      : terms_(shape), messenger_(open_messenger(usable_devices(nic), *this)), address_(messenger_->address()) {}

  ~Thread() override {
    stopping_ = true;
    wake();
    if (thread_.joinable()) thread_.join();
    messenger_.reset();
  }

  [[nodiscard]] const std::vector<std::byte>& address() const { return address_; }

  void start(int rank, std::vector<std::vector<std::byte>> addresses, std::uint64_t secret) {
    if (thread_.joinable()) throw RuntimeError(ncclInternalError, "the proxy has started already");
    terms_.rank = rank;
    terms_.secret = secret;
    addresses_ = std::move(addresses);
    watched_by_peer_.resize(addresses_.size());
    thread_ = std::thread([this] { run(); });
  }

  ProxyLink& link(int peer) {
    if (!reaches(peer)) throw RuntimeError(ncclInternalError, "rank {} is not reached through the proxy", peer);
    const std::scoped_lock lock(links_mutex_);
    const auto [entry, is_new] = links_.try_emplace(peer, terms_, peer, addresses_[peer]);
    if (is_new) has_new_links_ = true;
    return entry->second;
  }

  /// Takes no lock: a signal that is missed costs one sleep.
  void wake() {
    woken_ = true;
    alarm_.notify_one();
  }

  [[nodiscard]] std::optional<int> failed_peer() const {
    const int peer = failed_peer_;
    return peer == nobody ? std::nullopt : std::optional(peer);
  }

  void flush(const std::atomic<bool>& cancel) {
    ending_ = cancel ? Ending::aborted : Ending::orderly;
    wake();
    for (auto patient = Clock::now(); thread_.joinable() && !ended_ && Clock::now() - patient < wait_after_abort;) {
      std::this_thread::sleep_for(100us);
      if (!cancel) patient = Clock::now();
    }
  }

 private:
  [[nodiscard]] bool reaches(int peer) const {
    return peer >= 0 && peer < std::ssize(addresses_) && !addresses_[peer].empty();
  }

  void run() {
    pthread_setname_np(pthread_self(), "tutti-proxy");
    try {
      for (auto last_work = Clock::now(); !stopping_;) {
        if (serve() || woken_.exchange(false)) {
          last_work = Clock::now();
        } else {
          rest(Clock::now() - last_work);
        }
      }
    } catch (const std::exception& error) {
      fail(terms_.rank, error.what());
      ended_ = true;
    }
  }

  bool serve() {
    const Ending ending = ending_;  // Read first, so that this pass sees all that was written before `flush`.
    bool worked = messenger_->progress();
    if (has_new_links_) watch_new_links();
    bool all_ended = true;
    for (ProxyLink* link : watched_) {
      worked |= link->forward(*messenger_, ending);
      if (link->has_failed()) fail(link->peer(), "its connection broke");
      all_ended &= link->has_ended();
    }
    if (ending != Ending::none && all_ended) ended_ = true;
    return worked;
  }

  void rest(Clock::duration idle) {
    if (idle < spin_time) return std::this_thread::yield();
    std::unique_lock lock(alarm_mutex_);
    alarm_.wait_for(lock, std::min(idle / idle_time_per_sleep, longest_sleep), [&] { return woken_.load(); });
  }

  void watch_new_links() {
    const std::scoped_lock lock(links_mutex_);
    has_new_links_ = false;
    watched_.clear();
    for (auto& [peer, link] : links_) watched_.push_back(watched_by_peer_[peer] = &link);
  }

  void fail(int peer, std::string_view cause) {
    if (failed_peer_ != nobody) return;
    log_error(fmt::format("The proxy of rank {} cannot serve rank {}: {}", terms_.rank, peer, cause));
    failed_peer_ = peer;
  }

  std::byte* place_for(const Envelope& envelope, std::size_t bytes) noexcept override {
    if (envelope.secret != terms_.secret || !reaches(envelope.from)) return nullptr;
    try {
      ProxyLink*& sender = watched_by_peer_[envelope.from];
      if (sender == nullptr) sender = &link(envelope.from);
      return sender->place_for(envelope, bytes);
    } catch (const std::exception& error) {
      fail(terms_.rank, error.what());
      return nullptr;
    }
  }

  void landed(const Envelope& envelope, std::size_t bytes) noexcept override {
    watched_by_peer_[envelope.from]->landed(envelope, bytes);
  }

  void broke(int peer) noexcept override { watched_by_peer_[peer]->broke(); }

  LinkTerms terms_;
  std::vector<std::vector<std::byte>> addresses_;
  std::mutex links_mutex_;
  std::map<int, ProxyLink> links_;
  std::atomic<bool> has_new_links_ = false;
  std::vector<ProxyLink*> watched_;  // The thread's own view of `links_`, in two forms.
  std::vector<ProxyLink*> watched_by_peer_;

  std::unique_ptr<Messenger> messenger_;
  std::vector<std::byte> address_;

  std::mutex alarm_mutex_;
  std::condition_variable alarm_;
  std::atomic<bool> woken_ = false;
  std::atomic<Ending> ending_ = Ending::none;
  std::atomic<bool> ended_ = false;
  std::atomic<bool> stopping_ = false;
  std::atomic<int> failed_peer_ = nobody;
  std::thread thread_;
};

Proxy::Proxy(const MailboxShape& shape, const std::optional<std::string>& nic)
    : thread_(std::make_unique<Thread>(shape, nic)) {}

Proxy::~Proxy() = default;

std::vector<std::byte> Proxy::address() const {
  return thread_->address();
}

void Proxy::start(int rank, std::vector<std::vector<std::byte>> addresses, std::uint64_t secret) {
  thread_->start(rank, std::move(addresses), secret);
}

kernels::Mailboxes Proxy::mailboxes(int peer) {
  return thread_->link(peer).mailboxes();
}

void Proxy::wake() {
  thread_->wake();
}

std::optional<int> Proxy::failed_peer() const {
  return thread_->failed_peer();
}

void Proxy::flush(const std::atomic<bool>& cancel) {
  thread_->flush(cancel);
}

}  // namespace tutti
