#include "validation/doctor/torch_dump.hpp"

#include <algorithm>
#include <filesystem>

#include "models/error.hpp"
#include "models/placement.hpp"
#include "models/settings.hpp"
#include "validation/doctor/wording.hpp"
#include "validation/results/fields.hpp"

namespace tutti::doctor {
namespace {

constexpr std::string_view default_group = "0";

/// Every run of digits, as in "[0, 1, 2]" or "send 0->3".
std::vector<std::string_view> digit_runs(std::string_view text) {
  constexpr std::string_view digits = "0123456789";
  std::vector<std::string_view> runs;
  for (std::size_t at = 0; (at = text.find_first_of(digits, at)) != std::string_view::npos; at += runs.back().size()) {
    runs.push_back(text.substr(at, text.find_first_not_of(digits, at) - at));
  }
  return runs;
}

int rank_in(std::string_view digits) {
  return parse_count(digits, 0, max_job_ranks - 1);
}

int rank_of_dump(const std::string& path) {
  const std::string name = std::filesystem::path(path).filename();
  const std::size_t label = name.rfind("rank");
  const auto runs = digit_runs(std::string_view(name).substr(label == std::string::npos ? 0 : label));
  if (runs.empty())
    throw InputError("PyTorch's dumps do not hold their rank, so end this file's name in it, as in dump_3");
  return rank_in(label == std::string::npos ? runs.back() : runs.front());
}

std::int64_t elements_in(const Data::Value& shapes) {
  std::uint64_t total = 0;
  for (const Data::Value& shape : shapes.items()) {
    std::uint64_t elements = 1;
    for (const Data::Value& extent : shape.items()) elements *= extent.integer();
    total += elements;
  }
  return static_cast<std::int64_t>(total);
}

struct DumpEntry {
  RecordedCall call;
  /// Calls that are launched together share these numbers, and only the last entry of them has a state.
  std::pair<std::int64_t, std::int64_t> launch;
  bool is_done = false;
  bool is_running = false;
};

class DumpReader {
 public:
  DumpReader(int rank, Evidence& evidence) : rank_(rank), evidence_(evidence), process_(evidence.process("", rank)) {}

  void read(const Data::Value& dump) {
    for (const char* key : {"nccl_version", "comm_lib_version"}) {
      if (dump[key].is_text() && !dump[key].text().empty()) process_.version = "NCCL " + dump[key].text();
    }
    for (const Data::Value& config : dump["pg_config"].fields()) read_group(config);
    for (const Data::Value& entry : dump["entries"].items()) read_entry(entry);
    entries_.try_emplace(std::string(default_group));
    for (const auto& [name, entries] : entries_) add_member(group(name), entries);
  }

 private:
  Communicator& group(const std::string& name) {
    const auto listed = listed_.find(name);
    return listed != listed_.end() ? *listed->second : evidence_.communicator("process group " + name, 0);
  }

  void read_group(const Data::Value& config) {
    std::vector<int> ranks;
    if (config["ranks"].is_text()) {
      for (const std::string_view digits : digit_runs(config["ranks"].text())) ranks.push_back(rank_in(digits));
    } else {
      for (const Data::Value& rank : config["ranks"].items()) ranks.push_back(rank.integer(0, max_job_ranks - 1));
    }
    const std::string name = results::shortened(config.name());
    if (ranks.empty() || name.empty()) return;
    if (std::ranges::find(ranks, rank_) == ranks.end()) {
      if (name != default_group) return;
      throw InputError("its name makes it rank {}, but its job has {} ranks", rank_, ranks.size());
    }
    // The parts of a split may have one name.
    const bool is_sibling = group(name).size > 0 && group(name).listed_ranks != ranks;
    const std::string title = fmt::format("process group {}{}", name, is_sibling ? " of " + ranks_text(ranks) : "");
    Communicator& communicator = *(listed_[name] = &evidence_.communicator(title, 0));
    communicator.size = static_cast<int>(ranks.size());
    communicator.listed_ranks = std::move(ranks);
    const std::string purpose = config["desc"] ? results::shortened(config["desc"].text()) : "";
    if (!purpose.empty() && purpose != "undefined") communicator.name = fmt::format("{} ({})", title, purpose);
  }

  void read_entry(const Data::Value& entry) {
    const std::vector<Data::Value> names = entry["process_group"].items();
    if (names.empty()) throw InputError("an entry has no 'process_group'; dumps of PyTorch 2.4 and later are read");
    const std::string group_name = results::shortened(names.front().text());
    const std::string& label = entry["profiling_name"].text();
    const std::string title = label.substr(label.find(':') + 1);
    const std::string& state = entry["state"].text();
    // Other backends have no events to show that a call completed.
    const bool is_retired = !label.starts_with("nccl:") && entry["retired"] && entry["retired"].integer() != 0;
    DumpEntry read{call_of(entry, title, group_name),
                   {entry["collective_seq_id"].integer(), entry["p2p_seq_id"].integer()},
                   state == "completed" || is_retired,
                   state == "started"};
    read.call.index = read.launch.first;

    std::vector<DumpEntry>& entries = entries_[group_name];
    const bool closes_launch = title == "coalesced" && !entries.empty() && entries.back().launch == read.launch;
    if (!closes_launch) {
      if (title != "coalesced") entries.push_back(read);
      return;
    }
    for (auto part = entries.rbegin(); part != entries.rend() && part->launch == read.launch; ++part) {
      part->is_done = read.is_done;
      part->is_running = read.is_running;
    }
  }

  /// `title` is as in "all_reduce", or "send 0->3" with the group's own ranks.
  RecordedCall call_of(const Data::Value& entry, const std::string& title, const std::string& group_name) {
    Operation operation{results::shortened(cut(title, " ").first)};
    RecordedCall call{.time = entry["time_created_ns"] ? entry["time_created_ns"].number() * 1e-9 : 0,
                      .order = evidence_.next_order()};
    // Only the root has the inputs of a scatter, and each rank splits an all-to-all as it likes.
    const std::vector<Data::Value> types = entry["input_dtypes"].items();
    if (!types.empty() && operation.name != "scatter") {
      operation.type = results::shortened(types.front().text());
      if (!operation.name.starts_with("all_to_all")) call.count = elements_in(entry["input_sizes"]);
    }
    if (const auto numbers = digit_runs(title); operation.is_transfer() && !numbers.empty()) {
      const int peer = rank_in(numbers.back());
      const std::vector<int>& ranks = group(group_name).listed_ranks;
      if (group_name == default_group) call.peer = peer;
      if (peer < std::ssize(ranks)) call.peer = ranks[peer];
    }
    call.operation = evidence_.operation(std::move(operation));
    return call;
  }

  void add_member(Communicator& communicator, const std::vector<DumpEntry>& entries) {
    Member member{.source = Source::torch_dump, .rank = rank_, .process = &process_};
    std::optional<Pending> collective;
    std::map<std::pair<int, bool>, std::int64_t> numbers;
    for (DumpEntry entry : entries) {
      RecordedCall& call = entry.call;
      if (call.is_transfer()) {
        if (entry.is_done || call.peer == unknown) continue;
        // A dump does not number a pair's transfers, so only the unfinished ones can be matched.
        call.index = numbers[{call.peer, call.operation->is_send()}]++;
        member.transfers.push_back(call);
        member.pending.push_back({call, entry.is_running});
        continue;
      }
      while (!member.collectives.empty() && member.collectives.back().index >= call.index)
        member.collectives.pop_back();
      member.collectives.push_back(call);
      member.made = call.index + 1;
      if (entry.is_done) collective.reset();  // They finish in order.
      if (!entry.is_done && !collective) collective = {call, entry.is_running};
    }
    if (collective) member.pending.push_back(*collective);
    member.sort_transfers();
    communicator.members.insert_or_assign(rank_, std::move(member));
  }

  int rank_;
  Evidence& evidence_;
  Process& process_;
  std::map<std::string, Communicator*> listed_;
  std::map<std::string, std::vector<DumpEntry>> entries_;
};

}  // namespace

void read_torch_dump(const Data::Value& dump, const std::string& path, Evidence& evidence) {
  const int rank = rank_of_dump(path);
  if (evidence.processes.contains({"", rank}))
    throw InputError("this is a second dump of rank {}; give one job's dumps", rank);
  DumpReader(rank, evidence).read(dump);
}

void complete_torch_groups(Evidence& evidence) {
  std::map<int, const Process*> dumps;
  for (const auto& [name, communicator] : evidence.communicators) {
    for (const auto& [rank, member] : communicator.members) {
      if (member.source == Source::torch_dump) dumps[rank] = member.process;
    }
  }
  for (auto& [name, group] : evidence.communicators) {
    if (!name.starts_with("process group ")) continue;
    if (group.size == 0 && name == fmt::format("process group {}", default_group))
      group.size = dumps.rbegin()->first + 1;
    for (const int rank : group.absent_ranks()) {
      if (dumps.contains(rank)) group.members[rank] = {Source::torch_dump, rank, dumps[rank]};
    }
  }
}

}  // namespace tutti::doctor
