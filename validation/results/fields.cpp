#include "validation/results/fields.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>

#include "models/error.hpp"
#include "models/names.hpp"
#include "models/placement.hpp"

namespace tutti::results {
namespace {

template <class Value>
using Vocabulary = std::map<std::string, Value, std::less<>>;

template <class Kind>
Vocabulary<Kind> with_own_names(Vocabulary<Kind> aliases) {
  for (const Kind value : every<Kind>()) aliases[key_of(name_of(value))] = value;
  return aliases;
}

template <class Value>
std::optional<Value> look_up(const Vocabulary<Value>& words, std::string_view word) {
  const auto found = words.find(key_of(word));
  return found == words.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line;
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(from)) != std::string_view::npos; text.remove_prefix(at + from.size())) {
    result.append(text.substr(0, at)).append(to);
  }
  return result.append(text);
}

std::string without_colours(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; (at = text.find("\033[")) != std::string_view::npos;) {
    plain += text.substr(0, at);
    text.remove_prefix(std::min(text.size() - 1, text.find_first_not_of("0123456789;", at + 2)) + 1);
  }
  return plain.append(text);
}

std::string shortened(std::string_view text, std::size_t length) {
  if (text.size() <= length) return std::string(text);
  return fmt::format("{}...{}", text.substr(0, length / 2), text.substr(text.size() - length / 2));
}

std::string key_of(std::string_view text) {
  std::string key;
  for (const unsigned char letter : text) {
    if (std::isalnum(letter) != 0) key += static_cast<char>(std::tolower(letter));
  }
  return key;
}

std::optional<double> number_in(std::string_view text) {
  double number = 0;
  const char* end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, number);
  return error == std::errc{} && rest == end ? std::optional(number) : std::nullopt;
}

bool is_integer(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

Seconds parse_time(std::string_view text, Seconds unit) {
  const Seconds time = unit * number_in(text).value_or(0);
  if (time > std::chrono::nanoseconds(1) && time < std::chrono::hours(1)) return time;
  throw InputError("the time '{}' is not a number between a nanosecond and an hour", text);
}

std::optional<Seconds> time_in(std::string_view text, Seconds unit) {
  try {
    return number_in(text) ? std::optional(parse_time(text, unit)) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

int parse_ranks(std::string_view text) {
  return parse_count(text, 1, max_job_ranks);
}

bool counts_wrong_data(std::string_view text) {
  if (text.empty() || key_of(text) == "na") return false;
  const std::optional<double> count = number_in(text);
  if (!count) throw InputError("'{}' is not a count of wrong elements", text);
  return *count != 0;
}

std::optional<DataType> type_named(std::string_view word) {
  using enum DataType;
  static const auto types =
      with_own_names<DataType>({{"char", i8}, {"int", i32}, {"fp8e4m3", e4m3}, {"fp8e5m2", e5m2}});
  return look_up(types, word);
}

std::optional<Call> call_of(Collective collective, std::string_view type, std::string_view op, int root) {
  static const auto ops = with_own_names<ReduceOp>({{"", ReduceOp::sum}, {"none", ReduceOp::sum}});
  const std::optional<DataType> known_type = type_named(type);
  const std::optional<ReduceOp> known_op = look_up(ops, reduces(collective) ? op : "");
  if (!known_type || !known_op) return std::nullopt;
  return Call{collective, *known_type, *known_op, has_root(collective) ? std::max(root, 0) : 0};
}

std::optional<std::string> nccl_algorithm_named(std::string_view word) {
  static const Vocabulary<std::string> algorithms = {{"ring", "ring"},
                                                     {"tree", "tree"},
                                                     {"nvls", "nvls"},
                                                     {"nvlstree", "nvls_tree"},
                                                     {"pat", "pat"},
                                                     {"collnet", "collnet_direct"},
                                                     {"collnetdirect", "collnet_direct"},
                                                     {"collnetchain", "collnet_chain"}};
  return look_up(algorithms, word);
}

std::string nccl_choice_named(std::string_view algorithm, std::string_view protocol, std::string_view channels) {
  const std::optional<std::string> name = nccl_algorithm_named(algorithm);
  return name ? shortened(fmt::format("{} {} {}", *name, key_of(protocol), key_of(channels))) : "";
}

std::optional<TestName> test_named_in(std::string_view text) {
  using enum Collective;
  // A name comes before the names that it contains.
  static const std::vector<std::pair<std::string_view, TestName>> tests = {
      {"alltoallv", {}},           {"allreducebias", {}},
      {"hypercube", {}},           {"reducescatter", {reduce_scatter}},
      {"allreduce", {all_reduce}}, {"allgather", {all_gather}},
      {"alltoall", {all_to_all}},  {"all2all", {all_to_all}},
      {"sendrecv", {sendrecv}},    {"broadcast", {broadcast}},
      {"bcast", {broadcast}},      {"reduce", {reduce}},
      {"gather", {gather}},        {"scatter", {scatter}}};
  // In "alltoall_v2.log" the v is a version's.
  std::string letters = key_of(replaced(replaced(text, "_v", "0"), "-v", "0"));
  std::optional<TestName> found;
  for (const auto& [name, test] : tests) {
    if (!contains(letters, name)) continue;
    if (found) return std::nullopt;
    found = test;
    letters = replaced(letters, name, " ");
  }
  return found;
}

}  // namespace tutti::results
