#pragma once

#include "kernels/tokens/launch.hpp"
#include "kernels/waiting.hpp"

namespace tutti::kernels {

/// Brackets a kernel's use of its neighbours' memory. A rank that has entered is done with the earlier contents of its
/// own, and a kernel ends only when all neighbours have left. All threads of a block make each call together.
class Handshake {
 public:
  /// Enters. Earlier kernels must have finished.
  TUTTI_INLINE Handshake(const TokenLaunch& launch, Threads block)
      : site_(launch.site), neighbours_(launch.neighbours), block_(block), is_open_(neighbours_.count == 0) {
    if (is_open_) return;
    steps_ = load_flag(neighbours_.steps);
    kind_ = 2 * static_cast<std::uint32_t>(launch.step) + (launch.relayed == nullptr ? 0 : 1);
    for_each_flag([&](std::uint64_t* flag) { store_flag(flag, flag_of(entered)); });
    if (block_.index != 0) admit_next_kernel();
  }

  /// A barrier, after which neighbours' memory may be used. False if the communicator has failed.
  TUTTI_INLINE bool open() {
    if (is_open_) return barrier_all(true);
    is_open_ = true;
    if (block_.index != 0) return await(entered, block_.index, block_.count);
    // The next kernel takes multiprocessors, so the first block holds it back until all blocks of all ranks have one.
    if (!await(entered, 0, 1)) return false;
    admit_next_kernel();
    return true;
  }

  /// True in the first block only, once all that neighbours wrote can be read.
  TUTTI_INLINE bool leave(bool has_written) {
    if (!open()) return false;
    for_each_flag([&](std::uint64_t* flag) {
      has_written ? store_release(flag, flag_of(left)) : store_flag(flag, flag_of(left));
    });
    if (block_.index != 0 || !await(left, 0, 1)) return false;
    if (thread_index() == 0 && neighbours_.count > 0) store_flag(neighbours_.steps, steps_ + 1);
    return true;
  }

 private:
  static constexpr std::uint32_t entered = 1;
  static constexpr std::uint32_t left = 2;
  static constexpr std::uint32_t kind_bits = 8;

  /// The last threads take the flags, since the first ones are busy with the routing.
  TUTTI_INLINE static std::uint32_t from_the_end() { return thread_count() - 1 - thread_index(); }

  [[nodiscard]] TUTTI_INLINE std::uint64_t flag_of(std::uint32_t stage) const {
    return (2 * steps_ + stage) << kind_bits | kind_;
  }

  template <class Body>
  TUTTI_INLINE void for_each_flag(Body body) const {
    TUTTI_ROLLED
    for (std::uint32_t i = from_the_end(); i < neighbours_.count; i += thread_count()) {
      body(neighbours_.outgoing[i] + block_.index);
    }
  }

  /// Waits for every `stride`-th incoming flag. A neighbour may have gone on to a later stage already.
  [[nodiscard]] TUTTI_INLINE bool await(std::uint32_t stage, std::uint32_t first, std::uint32_t stride) const {
    const std::uint64_t wanted = flag_of(stage);
    bool alive = true;
    TUTTI_ROLLED
    for (std::uint32_t i = first + from_the_end() * stride; alive && i < neighbours_.count * block_.count;
         i += thread_count() * stride) {
      std::uint64_t seen = 0;
      const auto is_ready = [&] {
        seen = load_acquire(neighbours_.incoming + i);
        return seen == wanted || seen >> kind_bits > wanted >> kind_bits;
      };
      const auto odd_peer = [&] {
        const auto peer = static_cast<std::int32_t>(neighbours_.first + i / block_.count);
        return seen >> kind_bits == wanted >> kind_bits ? peer : -1;
      };
      alive = wait_until(site_, is_ready, odd_peer);
    }
    return barrier_all(alive);
  }

  const Site& site_;
  const Neighbours& neighbours_;
  Threads block_;
  bool is_open_;
  std::uint32_t kind_ = 0;
  std::uint64_t steps_ = 0;
};

}  // namespace tutti::kernels
