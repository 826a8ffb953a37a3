#pragma once

#include "kernels/small_float.hpp"
#include "models/hash.hpp"
#include "models/routing.hpp"
#include "runtime/tests/any_backend.hpp"

namespace tutti {

/// One rank's part in a layer of experts. All ranks can tell what each holds in a round, and so check what they get.
class TokenLayer {
 public:
  /// Rank r is on host `hosts[r]`, if that matters to the sums.
  TokenLayer(Rank& rank, const tuttiMoeShape_t& shape, std::vector<int> hosts = {})
      : rank_(rank), shape_(shape), hosts_(std::move(hosts)) {
    EXPECT_EQ(tuttiMoeCreate(rank.comm, &shape, &moe), ncclSuccess) << ncclGetLastError(nullptr);
    EXPECT_EQ(tuttiMoeGetBuffers(moe, &buffers), ncclSuccess);
  }
  TokenLayer(const TokenLayer&) = delete;
  TokenLayer& operator=(const TokenLayer&) = delete;
  ~TokenLayer() { EXPECT_EQ(tuttiMoeDestroy(moe), ncclSuccess) << ncclGetLastError(nullptr); }

  /// All, none or some.
  [[nodiscard]] int tokens_of(int source) const {
    const int kind = (source + round_) % 3;
    return kind == 0 ? shape_.maxTokens : kind == 1 ? 0 : static_cast<int>(hash_of(source, round_) % shape_.maxTokens);
  }
  [[nodiscard]] std::vector<int> tokens_between(int source, int destination) const {
    std::vector<int> tokens;
    for (int token = 0; token < tokens_of(source); ++token) {
      if (goes_to(source, token, destination)) tokens.push_back(token);
    }
    return tokens;
  }

  /// The places after the rank's tokens choose no expert.
  void load(int round) {
    round_ = round;
    std::vector<int> all(shape_.maxTokens);
    std::iota(all.begin(), all.end(), 0);
    const int id = rank_.id;
    rank_.set(rows, table(all, row_words_, [&](int token, int i) { return word(id, token, i); }));
    rank_.set(scales, table(all, scale_count_, [&](int token, int i) { return factor(id, token, ~i); }));
    rank_.set(experts, table(all, shape_.topK, [&](int token, int k) { return choice(id, token, k); }));
    rank_.set(weights, table(all, shape_.topK, [&](int token, int k) { return factor(id, token, k); }));
    rank_.set(output, std::vector<std::uint16_t>(all.size() * shape_.hidden + 1, untouched));
  }
  ncclResult_t dispatch(int tokens) const {
    return tuttiMoeDispatch(moe, rows, scales, experts, weights, tokens, rank_.stream);
  }
  ncclResult_t combine(const void* answers, int tokens) const {
    return tuttiMoeCombine(moe, answers, output, tokens, rank_.stream);
  }

  void expect_arrivals_and_answer(void* answers) const {
    std::vector<int> counts;
    std::vector<int> expert_counts(buffers.localExperts);
    for (int source = 0; source < rank_.ranks; ++source) {
      const std::vector<int> tokens = tokens_between(source, rank_.id);
      const std::size_t first = static_cast<std::size_t>(source) * shape_.maxTokens;
      const auto expect = [&]<class T>(const char* what, const T* array, int each, const auto& entry) {
        EXPECT_TRUE(rank_.get(array + first * each, tokens.size() * each) == table(tokens, each, entry))
            << what << " from rank " << source << " on rank " << rank_.id << " in round " << round_;
      };
      expect("tokens", buffers.tokens, 1, [](int token, int /*i*/) { return token; });
      expect("rows", static_cast<const std::uint32_t*>(buffers.rows), row_words_,
             [&](int token, int i) { return word(source, token, i); });
      expect("scales", buffers.scales, scale_count_, [&](int token, int i) { return factor(source, token, ~i); });
      expect("weights", buffers.weights, shape_.topK, [&](int token, int k) { return factor(source, token, k); });
      expect("experts", buffers.experts, shape_.topK, [&](int token, int k) {
        const int expert = choice(source, token, k);
        if (!lives_on(expert, rank_.id)) return -1;
        ++expert_counts.at(expert - buffers.firstExpert);
        return expert - buffers.firstExpert;
      });
      counts.push_back(static_cast<int>(tokens.size()));
      rank_.set(
          static_cast<std::uint16_t*>(answers) + first * shape_.hidden,
          table(tokens, shape_.hidden, [&](int token, int i) { return answer(rank_.id, source, token, i).bits; }));
    }
    EXPECT_EQ(rank_.get(buffers.counts, counts.size()), counts);
    EXPECT_EQ(rank_.get(buffers.expertCounts, expert_counts.size()), expert_counts);
  }

  /// Bit for bit: in float, in the order of the ranks, and rounded only where they cross to another host.
  void expect_sums(int tokens) const {
    std::vector<std::uint16_t> expected;
    for (int token = 0; token < tokens; ++token) {
      std::vector<float> sums(shape_.hidden);
      std::vector<float> at_relay(shape_.hidden);
      for (int from = 0; from < rank_.ranks; ++from) {
        const bool is_relayed = !hosts_.empty() && hosts_[from] != hosts_[rank_.id];
        const bool crosses = !is_relayed || from + 1 == rank_.ranks || hosts_[from + 1] != hosts_[from];
        const bool answers = goes_to(rank_.id, token, from);
        for (int i = 0; i < shape_.hidden; ++i) {
          if (answers) at_relay[i] += answer(from, rank_.id, token, i).to_float();
          if (crosses) sums[i] += kernels::Bfloat16::from(std::exchange(at_relay[i], 0)).to_float();
        }
      }
      for (const float sum : sums) expected.push_back(kernels::Bfloat16::from(sum).bits);
    }
    expected.push_back(untouched);
    EXPECT_TRUE(rank_.get(output, expected.size()) == expected) << "on rank " << rank_.id << " in round " << round_;
  }

  /// Odd rounds answer in memory of their own.
  void run(int round) {
    load(round);
    void* answers = round % 2 == 0 ? buffers.answers : own_answers_;
    ASSERT_NCCL(dispatch(tokens_of(rank_.id)));
    expect_arrivals_and_answer(answers);
    ASSERT_NCCL(combine(answers, tokens_of(rank_.id)));
    expect_sums(tokens_of(rank_.id));
  }

 private:
  static constexpr std::uint16_t untouched = 0xabcd;

  template <class Entry>
  static auto table(const std::vector<int>& tokens, int each, const Entry& entry)
      -> std::vector<decltype(entry(0, 0))> {
    std::vector<decltype(entry(0, 0))> entries;
    for (const int token : tokens) {
      for (int i = 0; i < each; ++i) entries.push_back(entry(token, i));
    }
    return entries;
  }
  template <class T>
  T* room_for(int each) {
    return reinterpret_cast<T*>(rank_.reserve(sizeof(T) * (each * shape_.maxTokens + 1)));
  }

  [[nodiscard]] std::uint32_t word(int source, int token, int i) const {
    return static_cast<std::uint32_t>(hash_of(((round_ * 64 + source) * 4096LL + token) * 65536 + i));
  }
  [[nodiscard]] float factor(int source, int token, int i) const { return static_cast<float>(word(source, token, i)); }
  /// Some are -1, and some repeat.
  [[nodiscard]] int choice(int source, int token, int k) const {
    const std::uint32_t lot = word(source, token, k);
    return token >= tokens_of(source) || lot % 5 == 0 ? -1 : static_cast<int>(lot / 5 % shape_.experts);
  }
  [[nodiscard]] kernels::Bfloat16 answer(int rank, int source, int token, int i) const {
    return kernels::Bfloat16::from(static_cast<float>(static_cast<int>(word(8 * rank + source, token, i))));
  }
  [[nodiscard]] bool lives_on(int expert, int rank) const {
    return expert >= 0 && rank_of_expert(expert, shape_.experts, rank_.ranks) == rank;
  }
  [[nodiscard]] bool goes_to(int source, int token, int destination) const {
    for (int k = 0; k < shape_.topK; ++k) {
      if (lives_on(choice(source, token, k), destination)) return true;
    }
    return false;
  }

  Rank& rank_;
  tuttiMoeShape_t shape_;
  std::vector<int> hosts_;
  int round_ = 0;
  int row_words_ = shape_.hidden / (shape_.type == ncclBfloat16 ? 2 : 4);
  int scale_count_ = shape_.type == ncclBfloat16 ? 0 : (shape_.hidden + 127) / 128;
  std::uint16_t* own_answers_ = room_for<std::uint16_t>(shape_.hidden * rank_.ranks);

 public:
  tuttiMoe_t moe = nullptr;
  tuttiMoeBuffers_t buffers{};
  std::uint32_t* rows = room_for<std::uint32_t>(row_words_);
  float* scales = room_for<float>(scale_count_);
  int* experts = room_for<int>(shape_.topK);
  float* weights = room_for<float>(shape_.topK);
  std::uint16_t* output = room_for<std::uint16_t>(shape_.hidden);
};

}  // namespace tutti
