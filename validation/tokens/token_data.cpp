#include "validation/tokens/token_data.hpp"

#include <cstring>

#include "models/hash.hpp"

namespace tutti {
namespace {

constexpr Bytes pool_starts = 1 << 16;
constexpr std::uint64_t checked_round = UINT64_MAX;
constexpr std::byte spoilt{0xa5};
/// So that the answers of `max_top_k` ranks add up to what bf16 holds exactly.
constexpr int largest_answer = 256 / max_top_k;

// For whole numbers, which need no rounding.
std::uint16_t bf16_bits(float value) {
  return std::bit_cast<std::uint32_t>(value) >> 16;
}
float bf16_value(std::uint16_t bits) {
  return std::bit_cast<float>(std::uint32_t{bits} << 16);
}

float weight_of(int source, Bytes choice) {
  return static_cast<float>(hash_of(source, choice) % 1024 + 1) / 1024;
}

Bytes answer_start(int rank, int source, int token) {
  return hash_of(rank, source, token) % pool_starts;
}

/// Of `width` bytes each.
std::uint64_t values_that_differ(const void* found, const void* wanted, Bytes bytes, Bytes width) {
  if (bytes == 0 || std::memcmp(found, wanted, bytes) == 0) return 0;
  std::uint64_t wrong = 0;
  for (Bytes at = 0; at < bytes; at += width) {
    const auto* value = static_cast<const std::byte*>(found) + at;
    wrong += std::memcmp(value, static_cast<const std::byte*>(wanted) + at, width) == 0 ? 0 : 1;
  }
  return wrong;
}

template <class T>
std::uint64_t values_that_differ(BenchDevice& device, const void* found, const std::vector<T>& wanted) {
  return values_that_differ(device.download<T>(found, wanted.size()).data(), wanted.data(),
                            std::span(wanted).size_bytes(), sizeof(T));
}

}  // namespace

TokenData::TokenData(const Team& team, const TokenShape& shape, int most_tokens)
    : team_(team),
      shape_(shape),
      sizes_(token_sizes_of(shape, most_tokens)),
      router_(shape, team.ranks()),
      row_pool_(pool_starts + shape.row_bytes(TokenPhase::dispatch)),
      answer_pool_(pool_starts + shape.hidden),
      own_(team.ranks()) {
  for (std::size_t i = 0; i < row_pool_.size(); ++i) row_pool_[i] = static_cast<std::byte>(hash_of(i));
  for (std::size_t i = 0; i < answer_pool_.size(); ++i) {
    answer_pool_[i] = bf16_bits(static_cast<float>(hash_of(i, i) % (2 * largest_answer + 1)) - largest_answer);
  }
  const auto load = [&](int rank) {
    BenchDevice& device = team.device(rank);
    Carver needed;
    needed.take_bundle(sizes_, most_tokens, {}, 0);
    kernels::Bundle& own = own_[rank] = Carver(device.allocate(needed.used())).take_bundle(sizes_, most_tokens, {}, 0);
    own.tokens = nullptr;
    std::vector<std::byte> rows;
    std::vector<std::byte> scales;
    for (int token = 0; token < most_tokens; ++token) {
      const std::byte* end = row(rank, token) + sizes_.row_bytes;
      rows.insert(rows.end(), row(rank, token), end);
      scales.insert(scales.end(), end, end + sizes_.scales * sizeof(float));
    }
    std::vector<float> weights(Bytes{sizes_.capacity} * sizes_.top_k);
    for (std::size_t choice = 0; choice < weights.size(); ++choice) weights[choice] = weight_of(rank, choice);
    device.upload(own.rows, rows);
    device.upload(own.scales, scales);
    device.upload(own.weights, weights);
  };
  team.succeed_together([&] { team.run(load); });
}

const std::byte* TokenData::row(int source, int token) const {
  return row_pool_.data() + hash_of(source, token) % pool_starts;
}

std::vector<std::int32_t> TokenData::routing(int rank, int tokens, std::uint64_t round) const {
  std::vector<std::int32_t> experts(Bytes{sizes_.top_k} * tokens);
  router_.route(rank, round, experts);
  return experts;
}

void TokenData::route(int rank, int tokens, std::uint64_t round) const {
  team_.device(rank).upload(own_[rank].experts, routing(rank, tokens, round));
}

std::vector<int> TokenData::destinations(std::span<const std::int32_t> routing, int token) const {
  std::vector<int> ranks;
  for (const int expert : routing.subspan(Bytes{sizes_.top_k} * token, sizes_.top_k)) {
    const int rank = rank_of_expert(expert, shape_.experts, team_.ranks());
    if (std::ranges::count(ranks, rank) == 0) ranks.push_back(rank);
  }
  return ranks;
}

double TokenData::remote_rows(int tokens) const {
  double rows = 0;
  for (int source = 0; source < team_.ranks(); ++source) {
    const std::vector<std::int32_t> experts = routing(source, tokens, 0);
    for (int token = 0; token < tokens; ++token) {
      rows += static_cast<double>(
          std::ranges::count_if(destinations(experts, token), [&](int rank) { return rank != source; }));
    }
  }
  return rows / tokens / team_.ranks();
}

TokenData::Expected TokenData::expected(int rank, int source, int tokens) const {
  const std::vector<std::int32_t> experts = routing(source, tokens, checked_round);
  const int first = first_expert_of(rank, shape_.experts, team_.ranks());
  Expected expected;
  for (int token = 0; token < tokens; ++token) {
    if (std::ranges::count(destinations(experts, token), rank) == 0) continue;
    expected.tokens.push_back(token);
    for (Bytes choice = Bytes{sizes_.top_k} * token; choice < Bytes{sizes_.top_k} * (token + 1); ++choice) {
      const bool is_here = rank_of_expert(experts[choice], shape_.experts, team_.ranks()) == rank;
      expected.experts.push_back(is_here ? experts[choice] - first : -1);
      expected.weights.push_back(weight_of(source, choice));
    }
  }
  return expected;
}

void TokenData::spoil(int rank, const kernels::Bundle& bundle, Bytes tokens) const {
  const auto fill = [&](auto* array, Bytes each) {
    if (tokens * each > 0)
      team_.device(rank).fill(reinterpret_cast<std::byte*>(array), spoilt, tokens * each * sizeof *array);
  };
  fill(bundle.rows, sizes_.row_bytes);
  fill(bundle.scales, sizes_.scales);
  fill(bundle.experts, sizes_.top_k);
  fill(bundle.weights, sizes_.top_k);
  fill(bundle.tokens, 1);
}

std::uint64_t TokenData::wrong_in(int rank, int source, const kernels::Bundle& bundle, const Expected& expected) const {
  BenchDevice& device = team_.device(rank);
  std::uint64_t wrong = values_that_differ(device, bundle.tokens, expected.tokens) +
                        values_that_differ(device, bundle.experts, expected.experts) +
                        values_that_differ(device, bundle.weights, expected.weights);
  const Bytes count = expected.tokens.size();
  const auto compare = [&](const void* array, Bytes start, Bytes bytes, Bytes width) {
    const std::vector<std::byte> found = device.download<std::byte>(array, count * bytes);
    for (Bytes i = 0; i < count; ++i)
      wrong += values_that_differ(found.data() + i * bytes, row(source, expected.tokens[i]) + start, bytes, width);
  };
  compare(bundle.rows, 0, sizes_.row_bytes, sizes_.row_bytes / shape_.hidden);
  compare(bundle.scales, sizes_.row_bytes, sizes_.scales * sizeof(float), sizeof(float));
  return wrong;
}

void TokenData::answer(int rank, int source, const kernels::Bundle& bundle, const Expected& expected) const {
  std::vector<std::uint16_t> answers;
  answers.reserve(expected.tokens.size() * shape_.hidden);
  for (const int token : expected.tokens) {
    const std::uint16_t* start = answer_pool_.data() + answer_start(rank, source, token);
    answers.insert(answers.end(), start, start + shape_.hidden);
  }
  team_.device(rank).upload(bundle.answers, answers);
}

std::uint64_t TokenData::wrong_sums(int rank, int tokens) const {
  const Bytes hidden = shape_.hidden;
  const std::vector<std::int32_t> experts = routing(rank, tokens, checked_round);
  std::vector<std::uint16_t> wanted(hidden * tokens);
  std::vector<float> sums;
  for (int token = 0; token < tokens; ++token) {
    sums.assign(hidden, 0);
    for (const int destination : destinations(experts, token)) {
      const std::uint16_t* start = answer_pool_.data() + answer_start(destination, rank, token);
      for (Bytes i = 0; i < hidden; ++i) sums[i] += bf16_value(start[i]);
    }
    std::ranges::transform(sums, &wanted[hidden * token], [](float sum) { return bf16_bits(sum); });
  }
  return values_that_differ(team_.device(rank), own_[rank].answers, wanted);
}

std::uint64_t TokenData::check(int rank, int tokens, const TokenMover::Arrivals& arrivals,
                               const std::function<void()>& dispatch, const std::function<void()>& combine) const {
  BenchDevice& device = team_.device(rank);
  std::vector<Expected> from;
  std::vector<std::uint32_t> counts;
  std::vector<std::uint32_t> expert_counts(ExpertRange::of(rank, shape_.experts, team_.ranks()).count);
  for (int source = 0; source < team_.ranks(); ++source) {
    counts.push_back(from.emplace_back(expected(rank, source, tokens)).tokens.size());
    for (const int expert : from.back().experts) {
      if (expert >= 0) ++expert_counts[expert];
    }
    spoil(rank, arrivals.bundles[source], counts.back());
  }
  device.fill(own_[rank].answers, spoilt, Bytes{sizes_.answer_bytes} * tokens);
  route(rank, tokens, checked_round);

  dispatch();
  device.synchronize();
  std::uint64_t wrong = values_that_differ(device, arrivals.counts, counts) +
                        values_that_differ(device, arrivals.expert_counts, expert_counts);
  for (int source = 0; source < team_.ranks(); ++source) {
    wrong += wrong_in(rank, source, arrivals.bundles[source], from[source]);
    answer(rank, source, arrivals.bundles[source], from[source]);
  }
  combine();
  device.synchronize();
  return wrong + wrong_sums(rank, tokens);
}

}  // namespace tutti
