#include "validation/doctor/wording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "models/enumerated.hpp"

namespace tutti::doctor {

std::string list_text(std::vector<int> ranks) {
  constexpr int most_runs = 8;
  std::ranges::sort(ranks);
  std::string text;
  int runs = 0;
  for (std::size_t first = 0, end = 0; first < ranks.size(); first = end) {
    if (++runs > most_runs) return fmt::format("{} and {} more", text, ranks.size() - first);
    for (end = first + 1; end < ranks.size() && ranks[end] <= ranks[end - 1] + 1;) ++end;
    text += fmt::format("{}{}", first == 0 ? "" : ", ", ranks[first]);
    if (ranks[end - 1] > ranks[first]) text += fmt::format("-{}", ranks[end - 1]);
  }
  return text;
}

std::string ranks_text(const std::vector<int>& ranks) {
  return (ranks.size() == 1 ? "rank " : "ranks ") + list_text(ranks);
}

std::string place_text(const Process& process) {
  return process.host.empty() ? "" : fmt::format("{}, pid {}", process.host, process.pid);
}

std::string place_text(const Member& member) {
  const std::string process = place_text(*member.process);
  return member.device < 0 || process.empty() ? process : fmt::format("{}, GPU {}", process, member.device);
}

std::string who_text(const Communicator& communicator, const std::vector<int>& ranks) {
  std::set<std::string> places;
  for (const int rank : ranks) {
    const auto found = communicator.members.find(rank);
    if (found == communicator.members.end()) continue;
    places.insert(ranks.size() == 1 ? place_text(found->second) : found->second.process->host);
  }
  places.erase("");
  return places.empty() ? ranks_text(ranks) : fmt::format("{} ({})", ranks_text(ranks), some_of(places));
}

std::string operation_text(const RecordedCall& call) {
  if (call.operation == nullptr) return "not recorded";
  const Operation& operation = *call.operation;
  std::string text = operation.name;
  if (call.count != unknown || !operation.type.empty()) text += " of";
  if (call.count != unknown) text += fmt::format(" {}", call.count);
  if (!operation.type.empty()) text += " " + operation.type;
  if (!operation.op.empty()) text += ", " + operation.op;
  if (operation.is_transfer())
    return fmt::format("{} {} rank {}", text, operation.is_send() ? "to" : "from", call.peer);
  return call.peer == unknown ? text : fmt::format("{}, root {}", text, call.peer);
}

std::string call_text(const RecordedCall& call) {
  return call.is_transfer() ? "a " + operation_text(call)
                            : fmt::format("call {} ({})", call.index, operation_text(call));
}

std::string some_of(const std::set<std::string>& names) {
  constexpr std::size_t most_names = 4;
  return enumerated(names, most_names);
}

std::string sentence(std::string text) {
  if (text.empty()) return text;
  text.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(text.front())));
  return text.ends_with('.') ? text : text + '.';
}

}  // namespace tutti::doctor
