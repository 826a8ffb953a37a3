#pragma once

#include <algorithm>

#include "runtime/tests/any_backend.hpp"
#include "runtime/tests/test_call.hpp"

namespace tutti {

/// Enough for a call to use its peers' buffers directly, where it can.
inline constexpr Bytes large_call_bytes = 1 << 20;

/// A call of each kind that can use peers' buffers, with an odd count that makes the larger buffer about `bytes`.
inline std::vector<TestCall> large_calls(int ranks, DataType type, Bytes bytes = large_call_bytes) {
  using enum Collective;
  std::vector<TestCall> calls;
  for (const Collective collective :
       {all_reduce, all_gather, reduce_scatter, all_to_all, broadcast, reduce, sendrecv}) {
    const Call call{.collective = collective, .type = type, .root = has_root(collective) ? ranks - 1 : 0};
    calls.push_back({call.at_size(bytes, ranks)});
    calls.back().count |= 1;
    calls.back().by_messages = collective == sendrecv;
  }
  return calls;
}

/// Whether any rank has sent anything directly while `calls` ran.
template <class Calls>
bool goes_direct(Rank& rank, const Calls& calls) {
  const auto total = [&] {
    unsigned long long sum = 0;
    for (int peer = 0; peer < rank.ranks; ++peer) {
      unsigned long long bytes = 0;
      EXPECT_EQ(tuttiCommBytesDirect(rank.comm, peer, &bytes), ncclSuccess);
      sum += bytes;
    }
    return sum;
  };
  const unsigned long long before = total();
  calls();
  return sum_over(rank.comm, rank, total() > before ? 1 : 0) > 0;
}

/// Makes calls on new data each time, and checks their outputs, their inputs, and the bytes on both sides of each.
class CheckedCaller {
 public:
  /// How much memory must be free before and after a buffer.
  static constexpr Bytes guard_bytes = 128;

  explicit CheckedCaller(const Rank& rank) : rank_(rank), oracle_(rank.ranks) {}

  void out_of_place(TestCall call, std::byte* input, std::byte* output) {
    call.salt = ++calls_;
    Image in(input, call.input_bytes(rank_.ranks));
    Image out(output, call.output_bytes(rank_.ranks));
    oracle_.input(call, rank_.id, in.part(0, call.input_bytes(rank_.ranks)));
    upload(in);
    upload(out);
    ASSERT_NCCL(call.make(input, output, rank_.comm, rank_.stream));
    if (call.has_output(rank_.id)) oracle_.output(call, rank_.id, out.part(0, call.output_bytes(rank_.ranks)));
    compare(call, "output", out);
    compare(call, "input", in);
  }

  void in_place(TestCall call, std::byte* buffer) {
    call.salt = ++calls_;
    const Bytes input = call.input_in_place(rank_.id);
    const Bytes output = call.output_in_place(rank_.id);
    Image both(buffer, call.size(rank_.ranks));
    oracle_.input(call, rank_.id, both.part(input, call.input_bytes(rank_.ranks)));
    upload(both);
    ASSERT_NCCL(call.make(buffer + input, buffer + output, rank_.comm, rank_.stream));
    if (call.has_output(rank_.id)) oracle_.output(call, rank_.id, both.part(output, call.output_bytes(rank_.ranks)));
    compare(call, "buffer in place", both);
  }

 private:
  /// What a buffer and its guards should hold.
  struct Image {
    Image(std::byte* place, Bytes size) : buffer(place), bytes(size + 2 * guard_bytes, 0xa5) {}
    std::span<std::byte> part(Bytes first, Bytes size) {
      return std::as_writable_bytes(std::span(bytes)).subspan(guard_bytes + first, size);
    }

    std::byte* buffer;
    std::vector<std::uint8_t> bytes;
  };

  void upload(const Image& image) const {
    rank_.copy(image.buffer - guard_bytes, image.bytes.data(), image.bytes.size());
  }

  void compare(const TestCall& call, const char* name, const Image& image) {
    actual_.resize(std::max(actual_.size(), image.bytes.size()));
    rank_.copy(actual_.data(), image.buffer - guard_bytes, image.bytes.size());
    if (std::memcmp(actual_.data(), image.bytes.data(), image.bytes.size()) == 0) return;
    const auto wrong = std::ranges::mismatch(image.bytes, actual_).in1 - image.bytes.begin();
    ADD_FAILURE() << call.description() << ": on rank " << rank_.id << ", the " << name << " at " << image.buffer
                  << " is wrong from byte " << wrong - static_cast<std::ptrdiff_t>(guard_bytes);
  }

  const Rank& rank_;
  Oracle oracle_;
  std::uint64_t calls_ = 0;
  std::vector<std::uint8_t> actual_;
};

}  // namespace tutti
