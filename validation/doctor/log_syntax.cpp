#include "validation/doctor/log_syntax.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <ctime>

#include "models/placement.hpp"
#include "validation/results/fields.hpp"

namespace tutti::doctor {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

template <class Number>
bool take_number(std::string_view& text, std::string_view prefix, Number& number, int base = 10) {
  if (!take_prefix(text, prefix)) return false;
  if (base == 16) take_prefix(text, "0x");
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  text.remove_prefix(end - text.data());
  return error == std::errc{};
}

/// Where the letters that end `text` start.
template <class Test>
std::size_t start_of_last(std::string_view text, Test belongs) {
  return std::find_if_not(text.rbegin(), text.rend(), belongs).base() - text.begin();
}

/// NCCL's default "%F %T" or "%s", each with any fraction. All ranks are taken to be in one time zone.
double seconds_at(std::string_view stamp) {
  std::tm date{};
  if (std::string_view rest = stamp; take_number(rest, "", date.tm_year) && take_number(rest, "-", date.tm_mon) &&
                                     take_number(rest, "-", date.tm_mday) &&
                                     take_number(rest, rest.substr(0, 1), date.tm_hour) &&
                                     take_number(rest, ":", date.tm_min) && take_prefix(rest, ":")) {
    date.tm_year -= 1900;
    date.tm_mon -= 1;
    const auto seconds = results::number_in(rest.substr(0, rest.find_first_not_of("0123456789.")));
    return seconds ? static_cast<double>(timegm(&date)) + *seconds : 0;
  }
  const double seconds = results::number_in(stamp).value_or(0);
  return seconds > 1e9 && seconds < 1e10 ? seconds : 0;  // A launcher's "[3] " is no time.
}

/// Fills in the origin with which `head` ends, and returns the text before it.
std::string_view take_origin(std::string_view head, LogMessage& message) {
  const std::size_t bracket = head.rfind(" [");
  if (bracket == nowhere) return head;
  const std::string_view ids = head.substr(0, bracket);
  const std::size_t second = ids.rfind(':');
  const std::size_t first = second == nowhere || second == 0 ? nowhere : ids.rfind(':', second - 1);
  if (first == nowhere) return head;
  std::string_view rest = head.substr(first);
  if (!take_number(rest, ":", message.pid) || !take_number(rest, ":", message.thread) ||
      !take_number(rest, " [", message.device)) {
    return head;
  }
  const std::size_t host = start_of_last(ids.substr(0, first), [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_';
  });
  message.host = ids.substr(host, first - host);
  head = head.substr(0, host);
  if (const std::size_t stamp = head.rfind('['); stamp != nowhere && head.ends_with("] ")) {
    message.time = seconds_at(head.substr(stamp + 1, head.size() - stamp - 3));
  }
  return head;
}

/// Spaces are everywhere in a log, so this looks for the rarer letter.
std::size_t find_mark(std::string_view line) {
  for (std::size_t at = 0; (at = line.find("NCCL ", at)) != nowhere; ++at) {
    const std::string_view level = line.substr(at + 5, 5);
    if (level == "INFO " || level == "WARN ") return at;
  }
  return nowhere;
}

}  // namespace

void split_messages(std::string_view line, std::vector<LogMessage>& messages) {
  constexpr std::size_t mark_length = std::string_view("NCCL INFO ").size();
  messages.assign(1, {});
  for (std::size_t mark = 0; (mark = find_mark(line)) != nowhere; line.remove_prefix(mark + mark_length)) {
    LogMessage next{.is_warning = line.substr(mark).starts_with("NCCL WARN")};
    messages.back().text = take_origin(line.substr(0, mark), next);
    messages.push_back(next);
  }
  messages.back().text = line;
}

std::optional<CallLine> parse_call_line(std::string_view text) {
  const std::size_t colon = text.find(": opCount ");
  if (colon == nowhere) return std::nullopt;
  CallLine call{text.substr(0, colon)};
  text.remove_prefix(colon);
  if (!take_number(text, ": opCount ", call.op_count, 16)) return call;
  // The proxy's lines have an opCount too.
  constexpr std::string_view buffers = " sendbuff ";
  if (!text.starts_with(buffers) && results::contains(call.name, " ")) return std::nullopt;
  text.remove_prefix(std::min(text.size(), text.find("count ")));
  call.is_whole = take_number(text, "count ", call.count) && take_number(text, " datatype ", call.type) &&
                  take_number(text, " op ", call.op) && take_number(text, " root ", call.root) &&
                  take_number(text, " comm ", call.handle, 16) && take_number(text, " [nranks=", call.size) &&
                  take_prefix(text, "] stream ") &&
                  (take_prefix(text, "(nil)") || take_number(text, "0x", call.stream, 16)) && call.size > 0 &&
                  call.size <= max_job_ranks;
  call.id = number_after(text, " commId ", 16);
  if (const auto rank = number_after(text, " globalrank "); rank && *rank < max_job_ranks) call.global_rank = *rank;
  return call;
}

std::optional<std::uint64_t> number_after(std::string_view text, std::string_view key, int base) {
  text.remove_prefix(std::min(text.size(), text.find(key)));
  std::uint64_t number = 0;
  return take_number(text, key, number, base) ? std::optional(number) : std::nullopt;
}

}  // namespace tutti::doctor
