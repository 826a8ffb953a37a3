#include "validation/doctor/log_roster.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "models/placement.hpp"
#include "validation/results/fields.hpp"

namespace tutti::doctor {
namespace {

std::string id_text(std::uint64_t id) {
  return fmt::format("{:016x}", id);
}

bool is_rank_of(std::optional<std::uint64_t> rank, std::optional<std::uint64_t> size) {
  return rank && size && *rank < *size && *size <= max_job_ranks;
}

bool is_identified(const LoggedRank& rank) {
  return rank.member.rank != unknown && !rank.id.empty();
}

}  // namespace

Process* LogRoster::process_of(const LogMessage& message) {
  if (message.host.empty()) return nullptr;
  origin_.assign(message.host).append(":").append(std::to_string(message.pid));
  if (const auto known = by_origin_.find(origin_); known != by_origin_.end()) return known->second;

  // Where lines run into each other, the front of a host's name grows or goes. The true name is the one that repeats.
  std::map<std::string, Spelling>& spellings = by_pid_[message.pid];
  const std::string reversed(message.host.rbegin(), message.host.rend());
  auto alike = spellings.lower_bound(reversed);
  if (alike == spellings.end() || !alike->first.starts_with(reversed)) {
    if (alike != spellings.begin()) --alike;
    if (alike == spellings.end() || !reversed.starts_with(alike->first)) {
      Process* process = &evidence_.process(std::string(message.host), message.pid);
      spellings.emplace(reversed, Spelling{process});
      return by_origin_[origin_] = process;
    }
  }
  Process* process = alike->second.process;
  const bool repeats = std::exchange(alike->second.rival, message.host) == message.host;
  if (repeats && message.host.size() < process->host.size()) {
    process->host = message.host;
    by_origin_[origin_] = process;
    spellings.erase(alike);
    spellings.emplace(reversed, Spelling{process});
  }
  return process;
}

LoggedRank& LogRoster::add(const Process& process, int rank, int size, int device, std::string id) {
  ranks_.push_back({{.rank = rank, .process = &process, .device = device}, size, std::move(id)});
  Living& living = living_[&process];
  living.ranks.push_back(&ranks_.back());
  if (is_identified(ranks_.back())) ++living.identified;
  return ranks_.back();
}

void LogRoster::give_handle(LoggedRank& rank, std::uint64_t handle) {
  if (const LoggedRank* earlier = with_handle(rank.member.process, handle)) forget(*earlier);
  rank.handle = handle;
  by_handle_[{handle, rank.member.process}] = &rank;
}

void LogRoster::forget(const LoggedRank& rank) {
  Living& living = living_[rank.member.process];
  if (std::erase(living.ranks, &rank) > 0 && is_identified(rank)) --living.identified;
  by_handle_.erase({rank.handle, rank.member.process});
}

LoggedRank* LogRoster::with_handle(const Process* process, std::uint64_t handle) {
  const auto found = by_handle_.find({handle, process});
  return found == by_handle_.end() ? nullptr : found->second;
}

bool LogRoster::read_life(const LogMessage& message, const Process& process) {
  if (message.text.starts_with("communicator ") && results::contains(message.text, " is ready on ")) {
    read_tutti_life(message, process);
    return true;
  }
  for (const auto& [mark, life] : {std::pair("- Init START", Life::starting),
                                   {"- Init COMPLETE", Life::ready},
                                   {"- Destroy COMPLETE", Life::destroyed},
                                   {"- Abort COMPLETE", Life::aborted}}) {
    if (!results::contains(message.text, mark)) continue;
    read_nccl_life(message, process, life);
    return true;
  }
  return false;
}

/// A split has no id of its own in the log. Its parent, the number of the split and its colour make one.
std::string LogRoster::id_in(std::string_view text, const Process& process) {
  if (const auto id = number_after(text, " commId ", 16); id && *id != 0) return id_text(*id);
  const auto handle = number_after(text, " parent ", 16);
  const LoggedRank* parent = handle ? with_handle(&process, *handle) : nullptr;
  if (parent == nullptr || parent->id.empty()) return "";
  return results::shortened(fmt::format("{}/split{}.{}", parent->id, number_after(text, "Count ").value_or(0),
                                        number_after(text, " color ").value_or(0)));
}

void LogRoster::read_nccl_life(const LogMessage& message, const Process& process, Life life) {
  const std::string_view text = message.text;
  const auto handle = number_after(text, "comm 0x", 16);
  const auto rank = number_after(text, " rank ");
  const auto size = number_after(text, " nranks ");
  if (!handle || !is_rank_of(rank, size)) return;

  const bool ends = life == Life::destroyed || life == Life::aborted;
  LoggedRank* logged = with_handle(&process, *handle);
  if (logged != nullptr && !ends && (life == Life::starting || logged->member.life != Life::starting)) {
    forget(*logged);  // Its memory serves a new communicator.
    logged = nullptr;
  }
  if (logged == nullptr && ends) return;
  if (logged == nullptr) {
    logged =
        &add(process, *rank, *size, number_after(text, " cudaDev ").value_or(message.device), id_in(text, process));
    give_handle(*logged, *handle);
    if (const auto bus = number_after(text, " busId ", 16)) logged->member.bus_id = fmt::format("{:x}", *bus);
  }
  if (!ends || logged->member.life != Life::starting) logged->member.life = life;
  if (ends) forget(*logged);
}

/// "communicator 00ab12cd34ef5678: rank 2 of 4 is ready on GPU 0 (0000:17:00.0), ..."
void LogRoster::read_tutti_life(const LogMessage& message, const Process& process) {
  const std::string_view text = message.text;
  const auto id = number_after(text, "communicator ", 16);
  const auto rank = number_after(text, ": rank ");
  const auto size = number_after(text, " of ");
  if (!id || !is_rank_of(rank, size)) return;
  LoggedRank& logged = add(process, *rank, *size, number_after(text, " on GPU ").value_or(unknown), id_text(*id));
  if (const auto handle = number_after(text, "comm 0x", 16)) give_handle(logged, *handle);
  logged.member.thread = message.thread;
}

/// Of one process's ranks in a communicator of Tutti, the likeliest to be behind a handle that is new.
LoggedRank* LogRoster::unbound_rank(const LogMessage& message, const Process& process, std::uint64_t id) {
  const auto likelihood = [&](const LoggedRank* one) {
    return std::tuple(one->member.device == message.device, one->member.thread == message.thread, -one->member.rank);
  };
  LoggedRank* best = nullptr;
  for (LoggedRank* rank : ranks_of(&process)) {
    if (rank->handle != 0 || rank->id != id_text(id)) continue;
    if (best == nullptr || likelihood(rank) > likelihood(best)) best = rank;
  }
  return best;
}

LoggedRank* LogRoster::caller(const LogMessage& message, const Process* process, const CallLine& call) {
  if (process == nullptr) {
    const auto has_handle = [&](auto entry) { return entry != by_handle_.end() && entry->first.first == call.handle; };
    const auto first = by_handle_.lower_bound({call.handle, nullptr});
    return has_handle(first) && !has_handle(std::next(first)) ? first->second : nullptr;
  }
  LoggedRank* rank = with_handle(process, call.handle);
  if (rank != nullptr && call.id && number_after(rank->id, "", 16) != call.id) {
    forget(*rank);  // Tutti logs no end of a communicator.
    rank = nullptr;
  }
  if (rank != nullptr) return rank->size == call.size ? rank : nullptr;

  if (call.id) rank = unbound_rank(message, *process, *call.id);
  if (rank == nullptr) {
    // A process that logs the start of its communicators has no others: this is the end of another process's line.
    if (living_[process].identified > 0) return nullptr;
    const int global_rank = call.global_rank.value_or(unknown);
    rank = &add(*process, global_rank < call.size ? global_rank : unknown, call.size, message.device,
                call.id ? id_text(*call.id) : "");
  }
  give_handle(*rank, call.handle);
  return rank;
}

/// Without ids, communicators of one size are the same one, unless a GPU of a process has several of them.
void LogRoster::guess_identities() {
  std::map<std::string, std::vector<LoggedRank*>> groups;
  for (LoggedRank& rank : ranks_) {
    if (rank.id.empty()) groups[fmt::format("of {} ranks", rank.size)].push_back(&rank);
    if (!rank.id.empty() && rank.member.rank == unknown) groups[rank.id].push_back(&rank);
  }
  for (auto& [id, group] : groups) {
    const auto seat = [](const LoggedRank* one) {
      const Member& member = one->member;
      return std::tie(member.process->host, member.device, member.process->pid, member.thread);
    };
    std::ranges::stable_sort(group, {}, seat);
    const bool shares_seats = group.front()->id.empty() && std::ranges::adjacent_find(group, {}, seat) != group.end();
    if (shares_seats || std::ssize(group) > group.front()->size) {
      evidence_.gaps.push_back(fmt::format(
          "Communicators {} cannot be told apart without their Init lines: set NCCL_DEBUG_SUBSYS=INIT,COLL.", id));
      for (LoggedRank* rank : group) rank->member.rank = unknown;
      continue;
    }
    const bool is_numbered = std::ranges::none_of(group, [](const LoggedRank* one) { return one->member.rank < 0; });
    for (int position = 0; LoggedRank * rank : group) {
      rank->id = id;
      if (!is_numbered) rank->member.rank = position++;
    }
    if (is_numbered) continue;
    evidence_.gaps.push_back(fmt::format(
        "The ranks of communicator {} are numbered by host, GPU and pid, because their Init lines are missing: set "
        "NCCL_DEBUG_SUBSYS=INIT,COLL.",
        id));
  }
}

void LogRoster::finish() {
  guess_identities();
  std::map<std::pair<std::string, int>, int> uses;  // With NCCL_COMM_ID, every communicator has the same id.
  for (LoggedRank& rank : ranks_) {
    Member& member = rank.member;
    if (member.rank == unknown) continue;
    const int use = ++uses[{rank.id, member.rank}];
    std::string name = use == 1 ? "communicator " + rank.id : fmt::format("communicator {} (use {})", rank.id, use);
    if (evidence_.communicator(name, rank.size).size != rank.size) name += fmt::format(" (as of {} ranks)", rank.size);
    std::map<int, Member>& members = evidence_.communicator(name, rank.size).members;
    member.sort_transfers();
    members.try_emplace(member.rank, std::move(member));  // A flight record knows more.
  }
}

}  // namespace tutti::doctor
