#include "models/names.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <numeric>

#include "models/error.hpp"
#include "models/routing.hpp"

namespace tutti {
namespace {

std::string folded(std::string_view word) {
  std::string letters;
  for (const char letter : word) {
    if (letter != '-' && letter != '_') letters += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return letters;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

template <class Kind>
struct Vocabulary {
  std::string_view what;
  std::vector<std::string_view> names;  // In the enum's order.
  std::vector<std::pair<std::string_view, Kind>> aliases = {};
};

Vocabulary<Collective> words_for(Collective /*kind*/) {
  return {"collective",
          {"all_reduce", "all_gather", "reduce_scatter", "all_to_all", "broadcast", "reduce", "gather", "scatter",
           "sendrecv"}};
}

Vocabulary<DataType> words_for(DataType /*kind*/) {
  using enum DataType;
  return {"data type",
          {"int8", "uint8", "int32", "uint32", "int64", "uint64", "half", "float", "double", "bfloat16", "f8e4m3",
           "f8e5m2"},
          {{"fp16", f16},
           {"float16", f16},
           {"fp32", f32},
           {"float32", f32},
           {"fp64", f64},
           {"float64", f64},
           {"bf16", bf16},
           {"fp8", e4m3},
           {"e4m3", e4m3},
           {"e5m2", e5m2}}};
}

Vocabulary<ReduceOp> words_for(ReduceOp /*kind*/) {
  return {"operator", {"sum", "prod", "max", "min", "avg"}};
}

Vocabulary<Protocol> words_for(Protocol /*kind*/) {
  return {"protocol", {"ll", "simple", "ll128"}};
}

Vocabulary<Library> words_for(Library /*kind*/) {
  return {"library", {"tutti", "nccl", "rccl"}};
}

Vocabulary<TokenPhase> words_for(TokenPhase /*kind*/) {
  return {"phase", {"dispatch", "combine"}};
}

Vocabulary<TokenType> words_for(TokenType /*kind*/) {
  using enum TokenType;
  return {
      "type for tokens", {"bf16", "fp8", "fp4"}, {{"bfloat16", bf16}, {"f8e4m3", fp8}, {"e4m3", fp8}, {"nvfp4", fp4}}};
}

Vocabulary<RoutingKind> words_for(RoutingKind /*kind*/) {
  return {"routing", {"uniform", "balanced", "skewed"}, {{"zipf", RoutingKind::skewed}}};
}

template <class Kind>
const Vocabulary<Kind>& vocabulary() {
  static const Vocabulary<Kind> words = words_for(Kind{});
  return words;
}

}  // namespace

std::string suggestion(std::string_view word, std::span<const std::string_view> choices) {
  const std::string letters = folded(word);
  const auto distance = [&](std::string_view choice) {
    const std::string candidate = folded(choice);
    return letters.size() > 2 && candidate.find(letters) != std::string::npos
               ? std::min<std::size_t>(2, edit_distance(letters, candidate))
               : edit_distance(letters, candidate);
  };
  const auto nearest = std::ranges::min_element(choices, {}, distance);
  if (nearest != choices.end() && distance(*nearest) <= std::max<std::size_t>(2, letters.size() / 3)) {
    return fmt::format("did you mean '{}'?", *nearest);
  }
  return fmt::format("choose from {}", fmt::join(choices, ", "));
}

bool same_name(std::string_view a, std::string_view b) {
  return folded(a) == folded(b);
}

std::size_t find_name(std::string_view what, std::string_view word, std::span<const std::string_view> choices) {
  const auto found = std::ranges::find(choices, folded(word), folded);
  if (found == choices.end()) throw InputError("unknown {} '{}'; choose from {}", what, word, fmt::join(choices, ", "));
  return found - choices.begin();
}

template <class Kind>
std::string_view name_of(Kind value) {
  return vocabulary<Kind>().names.at(static_cast<std::size_t>(value));
}

template <class Kind>
Kind parse_name(std::string_view word) {
  const auto& words = vocabulary<Kind>();
  for (const auto& [alias, value] : words.aliases) {
    if (alias == folded(word)) return value;
  }
  return static_cast<Kind>(find_name(words.what, word, words.names));
}

template <class Kind>
std::vector<Kind> every() {
  std::vector<Kind> values;
  for (std::size_t i = 0; i < vocabulary<Kind>().names.size(); ++i) values.push_back(static_cast<Kind>(i));
  return values;
}

#define TUTTI_NAMED(Kind)                     \
  template std::string_view name_of(Kind);    \
  template Kind parse_name(std::string_view); \
  template std::vector<Kind> every()
TUTTI_NAMED(Collective);
TUTTI_NAMED(DataType);
TUTTI_NAMED(ReduceOp);
TUTTI_NAMED(Protocol);
TUTTI_NAMED(Library);
TUTTI_NAMED(TokenPhase);
TUTTI_NAMED(TokenType);
TUTTI_NAMED(RoutingKind);

}  // namespace tutti
