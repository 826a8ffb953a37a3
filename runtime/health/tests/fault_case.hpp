#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "runtime/tests/test_call.hpp"

namespace tutti {

enum class Fault : std::uint8_t {
  count,
  far_count,  ///< So that another algorithm runs.
  zero_count,
  type,
  op,
  root,
  collective,
  order,
  skip,
  length,  ///< Of a send.
  leave,
  kill,
  cut,
  stop,
  garbage,
  none
};
inline constexpr std::array<const char*, 16> fault_names = {
    "count", "far count", "zero count", "type", "operator", "root", "collective", "order",
    "skip",  "length",    "leave",      "kill", "cut link", "stop", "garbage",    "none"};

/// A small job, in which one rank, the victim, goes wrong at one call.
struct FaultCase {
  static constexpr int most_ranks = 5;
  static constexpr Bytes longest_count = 40'000;

  FaultCase(unsigned given_seed, Fault given_fault) : seed(given_seed), fault(given_fault), random_(seed) {
    ranks = between(3, most_ranks);
    victim = between(0, ranks - 1);
    calls.resize(between(3, 8));
    at = between(0, static_cast<int>(calls.size()) - 2);
    for (std::size_t index = 0; index < calls.size(); ++index) calls[index] = any_call(index);
    prepare(calls[at], calls[at + 1]);
    victims_calls = calls;
    spoil(victims_calls[at]);
  }

  [[nodiscard]] bool is_a_disagreement() const { return fault <= Fault::length; }
  [[nodiscard]] bool is_an_error() const { return fault <= Fault::cut; }

  unsigned seed;
  Fault fault;
  int ranks;
  int victim;
  int at;
  std::vector<TestCall> calls;
  std::vector<TestCall> victims_calls;

 private:
  int between(int least, int most) { return least + static_cast<int>(random_() % (most - least + 1)); }

  void become(TestCall& call, Collective collective) {
    call.collective = collective;
    call.by_messages = false;
    call.root = has_root(collective) ? between(0, ranks - 1) : 0;
    call.op = reduces(collective) && between(0, 1) == 1 ? ReduceOp::max : ReduceOp::sum;
  }

  /// No two have the same count, since nothing can tell that one of two equal calls was skipped.
  TestCall any_call(std::size_t index) {
    TestCall call;
    become(call, static_cast<Collective>(between(0, static_cast<int>(Collective::sendrecv))));
    call.by_messages = call.collective == Collective::sendrecv;
    call.type = between(0, 1) == 0 ? DataType::f32 : DataType::i32;
    call.count = 16 * static_cast<Bytes>(std::pow(longest_count / 17.0, between(0, 100) / 100.0)) + index;
    call.salt = random_();
    return call;
  }

  void prepare(TestCall& call, TestCall& next) {
    using enum Collective;
    if (fault == Fault::op) {
      become(call, std::array{all_reduce, reduce_scatter, reduce}.at(between(0, 2)));
    } else if (fault == Fault::root) {
      become(call, std::array{broadcast, reduce, gather, scatter}.at(between(0, 3)));
    } else if (fault == Fault::length) {
      become(call, sendrecv);
      call.by_messages = true;
    } else if (fault == Fault::leave || fault == Fault::stop || (is_a_disagreement() && call.by_messages)) {
      become(call, all_reduce);
    }
    if (is_a_disagreement() && next.by_messages) become(next, all_gather);
  }

  void spoil(TestCall& call) {
    if (fault == Fault::count || fault == Fault::length) call.count -= 8;
    if (fault == Fault::far_count) call.count = call.count < 1000 ? longest_count : 1;
    if (fault == Fault::zero_count) call.count = 0;
    if (fault == Fault::type) call.type = call.type == DataType::f32 ? DataType::i32 : DataType::f32;
    if (fault == Fault::op) call.op = ReduceOp::min;
    if (fault == Fault::root) call.root = (call.root + between(1, ranks - 1)) % ranks;
    if (fault == Fault::collective)
      become(call, static_cast<Collective>((static_cast<int>(call.collective) + between(1, 7)) % 8));
    if (fault == Fault::order) std::swap(call, victims_calls[at + 1]);
    if (fault == Fault::skip) victims_calls.erase(victims_calls.begin() + at);
    if (fault == Fault::leave) victims_calls.resize(at);
  }

  std::mt19937 random_;
};

}  // namespace tutti
