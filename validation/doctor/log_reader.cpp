#include "validation/doctor/log_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/names.hpp"
#include "validation/doctor/warnings.hpp"
#include "validation/results/fields.hpp"

namespace tutti::doctor {
namespace {

using results::contains;

constexpr std::size_t log_block_bytes = 1 << 18;
constexpr std::size_t max_distinct_warnings = 10'000;

/// Empty for a name that is damaged, or of a call that ranks need not agree on.
std::string call_name(std::string_view logged) {
  if (logged.starts_with("mscclFunc")) logged.remove_prefix(std::string_view("mscclFunc").size());
  for (const Collective collective : every<Collective>()) {
    if (same_name(logged, name_of(collective))) return std::string(name_of(collective));
  }
  return logged == "Send" || logged == "Recv" ? results::key_of(logged) : "";
}

/// Cut within ": opCount ", so that neither piece holds that mark.
bool is_start_of_call_line(std::string_view text) {
  const std::size_t colon = text.find(':');
  return colon != std::string_view::npos && !call_name(text.substr(0, colon)).empty() &&
         std::string_view(": opCount ").starts_with(text.substr(colon));
}

bool is_one_sided(std::string_view logged) {
  return logged == "Put" || logged.ends_with("Signal");
}

/// "NCCL version 2.28.9+cuda12.8", "RCCL version : 2.26.6-HEAD" or "NCCL version 2.28.9+tutti (Tutti 0.1.0)"
std::string version_in(std::string_view text) {
  const std::size_t tutti = text.find("(Tutti ");
  const std::string_view library = tutti == std::string_view::npos ? text.substr(0, 4) : "Tutti";
  text.remove_prefix(
      std::min(text.size(), text.find_first_of("0123456789", tutti == std::string_view::npos ? 0 : tutti)));
  const std::size_t end = text.find_first_not_of("0123456789.");
  const bool is_whole = end != std::string_view::npos && contains("+-) ", text.substr(end, 1));
  return is_whole ? fmt::format("{} {}", library, text.substr(0, end)) : "";
}

}  // namespace

bool LogReader::read(const std::string& path, std::string start, std::istream& stream) {
  is_log_ = false;
  callers_in_file_.clear();
  std::string block = std::move(start);
  LineKind latest = LineKind::other;
  for (bool has_more = true; has_more;) {
    const std::size_t held = block.size();
    block.resize(held + log_block_bytes);
    block.resize(held + stream.read(block.data() + held, log_block_bytes).gcount());
    has_more = block.size() > held;
    for (std::size_t at = 0; (at = block.find('\r', at)) != std::string::npos;) block[at] = '\n';

    std::string_view lines = std::string_view(block).substr(0, block.rfind('\n') + 1);
    if (lines.empty() && block.size() > log_block_bytes) lines = block;
    const std::size_t used = lines.size();
    while (!lines.empty()) {
      if (const std::string_view line = results::take_line(lines); !line.empty()) latest = read_line(line);
    }
    block.erase(0, used);
  }

  const LineKind last = read_line(block);
  if (last == LineKind::damaged_call || (!block.empty() && last == LineKind::other && latest == LineKind::call)) {
    for (LoggedRank* rank : callers_in_file_) rank->member.is_cut_short = true;
    evidence_.gaps.push_back(fmt::format(
        "'{}' ends within a line, so its ranks may have made more calls. NCCL_DEBUG_FILE=nccl.%h.%p.log loses none.",
        path));
  }
  return is_log_;
}

LogReader::LineKind LogReader::read_line(std::string_view line) {
  std::string plain;
  if (line.find('\033') != std::string_view::npos) line = plain = results::without_colours(line);
  split_messages(line, messages_);
  is_log_ |= messages_.size() > 1;
  LineKind kind = LineKind::other;
  for (const LogMessage& message : messages_) {
    if (!message.text.empty()) kind = read_message(message);
  }
  return kind;
}

LogReader::LineKind LogReader::read_message(const LogMessage& message) {
  Process* process = roster_.process_of(message);
  if (const std::optional<CallLine> call = parse_call_line(message.text)) return read_call(message, process, *call);
  if (process != nullptr && is_start_of_call_line(message.text)) {
    lose_call(process, {message.text.substr(0, message.text.find(':'))});
    return LineKind::damaged_call;
  }
  if (message.is_warning || (process == nullptr && contains(message.text, torch_timeout))) {
    add_warning(process, message.text);
  } else if (process != nullptr) {
    if (roster_.read_life(message, *process)) return LineKind::life;
    read_setting(message.text, process);
  }
  return LineKind::other;
}

LogReader::LineKind LogReader::read_call(const LogMessage& message, const Process* process, const CallLine& line) {
  if (is_one_sided(line.name)) return LineKind::call;
  LoggedRank* rank = line.is_whole ? roster_.caller(message, process, line) : nullptr;
  if (rank == nullptr) {
    lose_call(process, line);
    return LineKind::damaged_call;
  }
  Member& member = rank->member;
  if (member.made == 0 && member.transfers.empty()) {
    member.thread = message.thread;
    member.only_stream = line.stream;
    if (member.life == Life::starting) member.life = Life::ready;
  }
  if (member.only_stream != line.stream) member.only_stream.reset();
  callers_in_file_.insert(rank);

  RecordedCall call = call_in(line).value_or(RecordedCall{});
  if (process == nullptr && !call.is_transfer()) call = {};  // A "Reduce" may be what is left of "AllReduce".
  if (call.operation != nullptr) call.count = line.count;
  if (call.peer != unknown) call.peer = line.root;
  call.time = message.time;
  add_call(*rank, call, line);
  return LineKind::call;
}

/// With a peer of 0 where it has one. Naming a call is slow, and a job has few kinds.
std::optional<RecordedCall> LogReader::call_in(const CallLine& line) {
  const int op = std::clamp(line.op, 0, reduce_op_count);  // Each rank has its own numbers for users' operators.
  const std::tuple key(std::string(line.name), line.type, op);
  if (const auto known = patterns_.find(key); known != patterns_.end()) {
    return known->second;
  }
  const std::string name = call_name(line.name);
  if (name.empty()) return std::nullopt;
  const bool is_known_type = line.type >= 0 && line.type < data_type_count;
  const Operation operation{
      name, is_known_type ? std::string(name_of(static_cast<DataType>(line.type))) : fmt::format("type {}", line.type),
      std::string(op < reduce_op_count ? name_of(static_cast<ReduceOp>(op)) : "a user's operator")};
  return patterns_[key] = call_named(evidence_, operation, unknown, 0);
}

void LogReader::add_call(LoggedRank& rank, RecordedCall call, const CallLine& line) {
  Member& member = rank.member;
  if (member.is_cut_short) return;
  call.order = evidence_.next_order();
  if (call.is_transfer()) {
    call.index = rank.transfers_made[{call.peer, call.operation->is_send()}]++;
    member.transfers.push_back(call);
    return;
  }
  // NCCL's opCount may stay 0, or count the work of its proxy. Only Tutti's is the call's number.
  call.index = line.id && line.op_count < INT64_MAX ? std::max<std::int64_t>(member.made, line.op_count) : member.made;
  member.collectives.push_back(call);
  member.made = call.index + 1;
}

/// Keeps the count right where it can, and otherwise stops counting: a false mismatch is worse than none.
void LogReader::lose_call(const Process* process, const CallLine& line) {
  ++damaged_lines_;
  const std::vector<LoggedRank*>& ranks = roster_.ranks_of(process);
  const std::string name = call_name(line.name);
  if (ranks.size() == 1 && !name.empty() && !Operation{name}.is_transfer()) return add_call(*ranks.front(), {}, {});
  for (LoggedRank* rank : ranks) rank->member.is_cut_short = true;
}

void LogReader::read_setting(std::string_view text, Process* process) {
  if (text.starts_with("NCCL version ") || text.starts_with("RCCL version ")) {
    if (const std::string version = version_in(text); !version.empty()) process->version = version;
  } else if (text.starts_with("Using network Socket") || text.ends_with(" uses UCX on TCP") ||
             (text.starts_with("Channel ") && contains(text, " via NET/Socket/"))) {
    process->uses_sockets = true;
  } else if (text.starts_with("NCCL_IB_DISABLE set by environment to 1") ||
             text.starts_with("NCCL_NET set by environment to Socket")) {
    process->chose_sockets = true;
  }
}

void LogReader::add_warning(const Process* process, std::string_view text) {
  is_log_ = true;
  if (warned_.size() == max_distinct_warnings) return;
  const auto [kept, is_new] = warned_.emplace(process, results::shortened(text, 600));
  if (is_new) evidence_.warnings.push_back({process, kept->second});
}

void LogReader::finish() {
  roster_.finish();
  if (damaged_lines_ == 0) return;
  evidence_.gaps.push_back(fmt::format(
      "Lines of calls that are damaged: {}. Those calls are not compared, nor later ones of a process with several "
      "communicators. NCCL_DEBUG_FILE=nccl.%h.%p.log keeps processes apart.",
      damaged_lines_));
}

}  // namespace tutti::doctor
