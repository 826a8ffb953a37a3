#include "runtime/tests/checked_caller.hpp"
#include "runtime/tests/watchdog.hpp"

namespace tutti {
namespace {

using Misalignments = AnyBackend;
INSTANTIATE_TEST_SUITE_P(, Misalignments, testing::Values(RanksAs::threads, RanksAs::gpu), name_of_setting);

// Rank 1 swaps the two, so a pairing also occurs between inputs and between outputs. The host has time for only one
// kind of call with each pairing.
TEST_P(Misalignments, EveryPairingStaysWithinItsBuffers) {
  constexpr Bytes vector_bytes = 16;
  on_ranks(3, [](Rank& rank) {
    Watchdog watchdog("misaligned calls");
    CheckedCaller caller(rank);
    const Bytes bytes = on_gpu() ? large_call_bytes : large_call_bytes / 4;
    const std::array rooms = {rank.reserve(2 * bytes) + 4096, rank.reserve(2 * bytes) + 4096};
    std::size_t pairing = 0;
    for (const DataType type : {DataType::u8, DataType::bf16, DataType::f32}) {
      const std::vector<TestCall> calls = large_calls(rank.ranks, type, bytes);
      const std::span<const TestCall> all(calls);
      for (Bytes first = 0; first < vector_bytes; first += size_of(type)) {
        for (Bytes second = 0; second < vector_bytes; second += size_of(type), ++pairing) {
          watchdog.begin(testing::PrintToString(std::tuple("misalignments", first, second)));
          for (const TestCall& call : on_gpu() ? all : all.subspan(pairing % all.size(), 1)) {
            const bool swaps = rank.id == 1;
            caller.out_of_place(call, rooms[0] + (swaps ? second : first), rooms[1] + (swaps ? first : second));
          }
        }
      }
    }
  });
}

}  // namespace
}  // namespace tutti
