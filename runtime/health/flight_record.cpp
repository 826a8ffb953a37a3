#include "runtime/health/flight_record.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "models/names.hpp"
#include "runtime/environment.hpp"

namespace tutti::health {
namespace {

using Json = nlohmann::ordered_json;

const char* index_key(const Entry& entry) {
  return entry.is_collective() ? "call" : "transfer";
}

Json json_of(const Entry& entry) {
  Json call;
  call[index_key(entry)] = entry.index;
  if (entry.is_collective()) {
    call["collective"] = name_of(entry.collective);
    call["op"] = name_of(entry.op);
    call["root"] = entry.root;
  } else {
    call["collective"] = entry.kind == Entry::Kind::send ? "send" : "recv";
    call["peer"] = entry.root;
    call["number"] = entry.history;
  }
  call["count"] = entry.count;
  call["dtype"] = name_of(entry.type);
  call["captured"] = entry.is_captured;
  call["time"] = static_cast<double>(entry.microseconds / 1000) / 1e3;  // NOLINT(bugprone-integer-division)
  return call;
}

void add_calls(Json& record, const Report& report) {
  record["collectives"] = report.collectives;
  record["transfers"] = report.transfers;
  if (report.state == Standing::State::waiting) {
    record["waiting"][index_key(report.waiting_in)] = report.waiting_in.index;
    record["waiting"]["seconds"] = static_cast<double>(report.waited_milliseconds) / 1e3;
  }
  if (const std::optional<Verdict>& verdict = report.verdict) {
    record["error"]["result"] = verdict->result == ncclInvalidUsage ? "ncclInvalidUsage" : "ncclRemoteError";
    record["error"]["message"] = verdict->text;
    if (verdict->culprit != nobody) record["error"]["rank"] = verdict->culprit;
  }
  std::vector<Entry> entries;
  std::ranges::merge(report.latest_collectives, report.latest_transfers, std::back_inserter(entries), {},
                     &Entry::place_among_all, &Entry::place_among_all);
  Json& calls = record["calls"] = Json::array();
  for (const Entry& entry : entries) calls.push_back(json_of(entry));
}

}  // namespace

std::string flight_record(const Crew& crew, const Report& report) {
  constexpr std::array<const char*, 4> states = {"idle", "waiting", "silent", "gone"};
  const Whereabouts& place = crew.ranks.at(report.rank);
  Json record;
  record["format"] = "tutti-flight-record";
  record["schema"] = 1;
  record["version"] = TUTTI_RELEASE;
  record["communicator"] = fmt::format("{:016x}", crew.communicator);
  record["rank"] = report.rank;
  record["ranks"] = crew.size();
  record["host"] = place.host.data();
  record["pid"] = place.pid;
  record["device"] = place.device;
  record["time"] = std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
  record["state"] = states.at(static_cast<std::size_t>(report.state));
  if (report.tells_its_calls()) add_calls(record, report);
  return record.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

FlightFolder::FlightFolder()
    : folder_(environment_text("TUTTI_FLIGHT_DIR").value_or("")), is_default_(folder_.empty()) {
  if (is_default_) folder_ = fmt::format("{}/tutti-{}", environment_text("TMPDIR").value_or("/tmp"), geteuid());
}

std::string FlightFolder::path_for(const Crew& crew, int rank) const {
  if (is_default_) {
    mkdir(folder_.c_str(), S_IRWXU);
    struct stat status {};
    if (lstat(folder_.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid())
      throw RuntimeError(ncclSystemError, "{} is no folder of this user's; set TUTTI_FLIGHT_DIR", folder_);
  } else {
    std::filesystem::create_directories(folder_);
  }
  return fmt::format("{}/flight_{:016x}_{}.json", folder_, crew.communicator, rank);
}

}  // namespace tutti::health
