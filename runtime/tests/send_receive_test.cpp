#include "runtime/include/rccl/rccl.h"
#include "runtime/tests/any_backend.hpp"

namespace {

ON_ANY_BACKEND(SendReceive);

void send_ints(Rank& rank, const std::vector<int>& values, int peer) {
  ASSERT_NCCL(ncclSend(rank.put(values), values.size(), ncclInt32, peer, rank.comm, rank.stream));
}

int* receive_ints(Rank& rank, std::size_t count, int peer) {
  int* place = rank.put(std::vector(count, -1));
  EXPECT_EQ(ncclRecv(place, count, ncclInt32, peer, rank.comm, rank.stream), ncclSuccess) << ncclGetLastError(nullptr);
  return place;
}

TEST_P(SendReceive, RingsOfAnySizeDoNotDeadlock) {
  for (const int ranks : {1, 2, 3, 5}) {
    on_ranks(ranks, [](Rank& rank) {
      for (const std::size_t count : {0, 1, 1001, 2'000'003}) {
        ASSERT_NCCL(ncclGroupStart());
        send_ints(rank, counting_from(rank.id, count), rank.next());
        const int* received = receive_ints(rank, count, rank.previous());
        ASSERT_NCCL(ncclGroupEnd());
        EXPECT_EQ(rank.get(received, count), counting_from(rank.previous(), count));
      }
    });
  }
}

TEST_P(SendReceive, LoneCallsPassDataDownAChain) {
  on_ranks(3, [](Rank& rank) {
    for (const std::size_t count : {0, 7, 1'500'001}) {
      const std::vector<int> message = counting_from(5, count);
      if (rank.id > 0) {
        EXPECT_EQ(rank.get(receive_ints(rank, count, rank.id - 1), count), message);
      }
      if (rank.id < 2) send_ints(rank, message, rank.id + 1);
    }
  });
}

TEST_P(SendReceive, ManyMessagesToOnePeerKeepTheirOrder) {
  on_ranks(2, [](Rank& rank) {
    const auto count_of = [](int message) { return message % 50 == 7 ? 300'000 : message % 5; };
    std::vector<const int*> received;
    ASSERT_NCCL(ncclGroupStart());
    for (int message = 0; message < 300; ++message) {
      send_ints(rank, counting_from(message + rank.id, count_of(message)), rank.next());
    }
    for (int message = 0; message < 300; ++message) {
      received.push_back(receive_ints(rank, count_of(message), rank.next()));
    }
    ASSERT_NCCL(ncclGroupEnd());
    for (int message = 0; message < 300; ++message) {
      const std::size_t count = count_of(message);
      ASSERT_EQ(rank.get(received[message], count), counting_from(message + rank.next(), count)) << message;
    }
  });
}

TEST_P(SendReceive, APeerNeedNotGroupItsCallsAlike) {
  on_ranks(2, [](Rank& rank) {
    if (rank.id == 0) {
      ASSERT_NCCL(ncclGroupStart());
      for (const int count : {3, 700'000, 40}) send_ints(rank, counting_from(count, count), 1);
      ASSERT_NCCL(ncclGroupEnd());
      return;
    }
    for (const int count : {3, 700'000, 40}) {
      EXPECT_EQ(rank.get(receive_ints(rank, count, 0), count), counting_from(count, count));
    }
  });
}

TEST_P(SendReceive, AllToAllMayBeUneven) {
  on_ranks(5, [](Rank& rank) {
    const auto message = [](int from, int to) {
      return counting_from(from * 1000 + to, (from + 2 * to) % 4 * (from == 3 ? 100'001 : 11));
    };
    std::vector<int> outgoing;
    std::vector<int> expected;
    std::vector<std::size_t> send_counts, send_offsets, receive_counts, receive_offsets;
    const auto append = [](auto& buffer, auto& counts, auto& offsets, const std::vector<int>& values) {
      buffer.push_back(-1);  // A gap that must stay as it is.
      offsets.push_back(buffer.size());
      counts.push_back(values.size());
      buffer.insert(buffer.end(), values.begin(), values.end());
    };
    for (int peer = 0; peer < rank.ranks; ++peer) {
      append(outgoing, send_counts, send_offsets, message(rank.id, peer));
      append(expected, receive_counts, receive_offsets, message(peer, rank.id));
    }
    int* output = rank.put(std::vector(expected.size(), -1));
    ASSERT_NCCL(ncclAllToAllv(rank.put(outgoing), send_counts.data(), send_offsets.data(), output,
                              receive_counts.data(), receive_offsets.data(), ncclInt32, rank.comm, rank.stream));
    EXPECT_EQ(rank.get(output, expected.size()), expected);
  });
}

TEST_P(SendReceive, ASendMayPrecedeACollectiveThatItsReceiveFollows) {
  on_ranks(2, [](Rank& rank) {
    // Outside a group, only a message that fits the mailbox can do so.
    for (const bool grouped : {true, false}) {
      const std::size_t count = grouped ? 3'000'000 : 100;
      int* message = rank.put(counting_from(rank.id, count));
      int* total = rank.put(std::vector{rank.id + 1});
      if (grouped) ncclGroupStart();
      if (rank.id == 0) ncclSend(message, count, ncclInt32, 1, rank.comm, rank.stream);
      ASSERT_NCCL(ncclAllReduce(total, total, 1, ncclInt32, ncclSum, rank.comm, rank.stream));
      if (rank.id == 1) ncclRecv(message, count, ncclInt32, 0, rank.comm, rank.stream);
      if (grouped) ncclGroupEnd();
      EXPECT_EQ(rank.get(total, 1)[0], 3);
      EXPECT_EQ(rank.get(message, count), counting_from(0, count));
    }
  });
}

TEST_P(SendReceive, AGroupMayUseCommunicatorsInAnyOrder) {
  on_ranks(2, [](Rank& rank) {
    ncclComm_t twin = nullptr;
    ASSERT_NCCL(ncclCommSplit(rank.comm, 0, 0, &twin, nullptr));
    rank.quiet();
    const std::array comms = {rank.comm, twin};
    const std::size_t count = 3'000'000;
    int* input = rank.put(counting_from(rank.id, count));
    int* output = rank.put(std::vector(count, -1));
    ASSERT_NCCL(ncclGroupStart());
    ASSERT_NCCL(ncclSend(input, count, ncclInt32, rank.next(), comms.at(rank.id), rank.stream));
    ASSERT_NCCL(ncclRecv(output, count, ncclInt32, rank.next(), comms.at(rank.next()), rank.stream));
    ASSERT_NCCL(ncclGroupEnd());
    EXPECT_EQ(rank.get(output, count), counting_from(rank.next(), count));
    rank.quiet();
    ASSERT_NCCL(ncclCommDestroy(twin));
  });
}

TEST_P(SendReceive, BadCallsAreRefusedAndChangeNothing) {
  on_ranks(2, [](Rank& rank) {
    int* data = rank.put(std::vector{1});
    EXPECT_EQ(ncclSend(data, 1, ncclInt32, 2, rank.comm, rank.stream), ncclInvalidArgument);
    EXPECT_EQ(ncclRecv(data, 1, ncclInt32, -1, rank.comm, rank.stream), ncclInvalidArgument);
    EXPECT_EQ(ncclRecv(nullptr, 1, ncclInt32, rank.next(), rank.comm, rank.stream), ncclInvalidArgument);
    EXPECT_EQ(ncclSend(data, 1, ncclNumTypes, rank.next(), rank.comm, rank.stream), ncclInvalidArgument);
    EXPECT_EQ(ncclSend(data, SIZE_MAX / 4 + 2, ncclInt32, rank.next(), rank.comm, rank.stream), ncclInvalidArgument);
    EXPECT_EQ(ncclAllToAllv(data, nullptr, nullptr, data, nullptr, nullptr, ncclInt32, rank.comm, rank.stream),
              ncclInvalidArgument);
    EXPECT_EQ(ncclSend(data, 1, ncclInt32, rank.id, rank.comm, rank.stream), ncclInvalidUsage)
        << "a send to oneself needs its receive in the same group";
    EXPECT_EQ(sum_over(rank.comm, rank, 1), 2);
  });
}

}  // namespace
