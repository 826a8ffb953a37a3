#include "validation/results/log_line.hpp"

#include <algorithm>

#include "validation/results/fields.hpp"

namespace tutti::results {
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// How much of "-1node7" is a cell.
std::size_t cell_length(std::string_view glued, const Hosts& hosts) {
  constexpr std::size_t longest_cell = 12;
  for (std::size_t length = 0; length <= std::min(longest_cell, glued.size()); ++length) {
    if (hosts.contains(glued.substr(length))) return length;
  }
  for (const std::string_view cell : {"n/a", "-1", "sum", "prod", "max", "min", "avg", "float"}) {
    if (glued.starts_with(cell)) return cell.size();
  }
  constexpr std::size_t error_length = std::string_view("2e-07").size();
  if (glued.size() > error_length && glued[1] == 'e' && number_in(glued.substr(0, error_length))) return error_length;
  return std::min(glued.size(), glued.find_first_not_of("0123456789"));
}

/// `head` ends in "[time] host:pid:tid [device] file:line", where the time and the file are optional.
std::string_view without_origin(std::string_view head, const Hosts& hosts) {
  head = head.substr(0, head.rfind(" ["));
  const std::size_t word = head.find_last_of(" \t") + 1;
  head = head.substr(0, head.find(':', word));
  head = head.substr(0, word + cell_length(head.substr(word), hosts));
  return head.ends_with("] ") ? head.substr(0, head.rfind('[')) : head;
}

}  // namespace

std::vector<std::string_view> words_of(std::string_view line) {
  std::vector<std::string_view> words;
  for (std::size_t start = 0; (start = line.find_first_not_of(" \t", start)) != npos; start += words.back().size()) {
    words.push_back(line.substr(start, line.find_first_of(" \t", start) - start));
  }
  return words;
}

std::string_view word_after(Words words, std::string_view key) {
  const auto found = std::ranges::find(words, key);
  return words.end() - found > 1 ? found[1] : "";
}

LogLine split_log_line(std::string_view line, const Hosts& hosts) {
  for (const std::string_view mark : {" nccl info ", " nccl warn ", " nccl trace ", " nccl call "}) {
    const std::size_t at = line.find(mark);
    if (at != npos) return {without_origin(line.substr(0, at), hosts), line.substr(at + mark.size())};
  }
  return {line, {}};
}

}  // namespace tutti::results
