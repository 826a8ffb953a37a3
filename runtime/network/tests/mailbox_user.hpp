#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "runtime/network/proxy.hpp"

inline constexpr std::uint32_t large_slot = 512 << 10;
inline constexpr std::uint32_t small_slot = 1000;
inline constexpr std::uint32_t large_fifos = 2;
inline constexpr std::uint32_t all_fifos = 42;

inline tutti::MailboxShape test_shape(std::uint32_t small_bytes = small_slot,
                                      std::uint32_t small_fifos = all_fifos - large_fifos) {
  return {{{0, 1 << 20, large_slot, large_fifos}, {4096, 3 << 20, small_bytes, small_fifos}}, (4 << 20) + 1};
}

template <class Condition>
bool eventually(Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
  return true;
}

/// Does with one FIFO what a kernel does.
class FifoUser {
 public:
  FifoUser(tutti::Proxy& proxy, int peer, std::uint32_t fifo, const tutti::MailboxShape& shape = test_shape())
      : boxes_(proxy.mailboxes(peer)),
        set_(shape.sets[fifo < large_fifos ? 0 : 1]),
        index_(fifo < large_fifos ? fifo : fifo - large_fifos) {}

  void send(std::uint32_t bytes) {
    ASSERT_TRUE(eventually([&] { return sent_ - credits() < slots; }));
    const std::uint32_t number = sent_++;
    std::ranges::copy(contents(number, bytes), slot(boxes_.outgoing, number));
    signals(boxes_.outgoing).length[number % slots] = bytes;
    std::atomic_ref(signals(boxes_.outgoing).arrived[number % slots]).store(flag(number), std::memory_order_release);
  }

  void receive(std::uint32_t bytes) {
    ASSERT_TRUE(eventually([&] { return has_message(); }));
    const std::uint32_t number = taken_++;
    ASSERT_EQ(signals(boxes_.incoming).length[number % slots], bytes);
    const std::vector<std::byte> expected = contents(number, bytes);
    ASSERT_TRUE(std::equal(expected.begin(), expected.end(), slot(boxes_.incoming, number)));
    std::atomic_ref(signals(boxes_.outgoing).consumed).store(taken_, std::memory_order_release);
  }

  [[nodiscard]] bool has_message() const {
    return std::atomic_ref(signals(boxes_.incoming).arrived[taken_ % slots]).load(std::memory_order_acquire) ==
           flag(taken_);
  }

  [[nodiscard]] std::uint32_t credits() const {
    return std::atomic_ref(signals(boxes_.incoming).consumed).load(std::memory_order_acquire);
  }

 private:
  static constexpr std::uint32_t slots = tutti::kernels::simple_slots;

  static std::uint64_t flag(std::uint32_t number) { return std::uint64_t{number + 1} << 32 | (0xc0ffee + number); }

  [[nodiscard]] std::vector<std::byte> contents(std::uint32_t number, std::uint32_t bytes) const {
    std::vector<std::byte> data(bytes);
    for (std::uint32_t at = 0; at < bytes; ++at) data[at] = std::byte((at + 7 * number + 13 * index_) % 251);
    return data;
  }

  [[nodiscard]] tutti::kernels::Signals& signals(std::byte* box) const {
    return reinterpret_cast<tutti::kernels::Signals*>(box + set_.signals)[index_];
  }

  [[nodiscard]] std::byte* slot(std::byte* box, std::uint32_t number) const {
    return box + set_.slots + std::size_t{index_ * slots + number % slots} * set_.slot_bytes;
  }

  tutti::kernels::Mailboxes boxes_;
  tutti::kernels::FifoSet set_;
  std::uint32_t index_;
  std::uint32_t sent_ = 0;
  std::uint32_t taken_ = 0;
};
