#include "validation/doctor/flight_record.hpp"

#include <array>

#include "models/error.hpp"
#include "models/names.hpp"
#include "models/placement.hpp"
#include "validation/results/fields.hpp"

namespace tutti::doctor {
namespace {

constexpr int flight_record_schema = 1;

std::string text_if_any(const Data::Value& value) {
  return value ? results::shortened(value.text(), 1000) : "";
}

Life life_named(const std::string& state) {
  constexpr std::array<std::string_view, 4> states = {"idle", "waiting", "silent", "gone"};
  constexpr std::array lives = {Life::ready, Life::ready, Life::silent, Life::gone};
  return lives[find_name("state", state, states)];
}

RecordedCall flight_call(const Data::Value& entry, Evidence& evidence) {
  const Operation operation{entry["collective"].text(), text_if_any(entry["dtype"]), text_if_any(entry["op"])};
  const Data::Value peer = entry[operation.is_transfer() ? "peer" : "root"];
  RecordedCall call = call_named(evidence, operation, entry["count"].integer(),
                                 peer || operation.is_transfer() ? peer.integer(-1, max_job_ranks) : unknown);
  call.index = entry[operation.is_transfer() ? "number" : "call"].integer();
  call.order = evidence.next_order();
  // A captured call runs when its graph does.
  const bool is_captured = entry["captured"] && entry["captured"].integer() != 0;
  if (entry["time"] && !is_captured) call.time = entry["time"].number();
  return call;
}

void read_flight_calls(const Data::Value& record, Member& member, Evidence& evidence) {
  member.made = record["collectives"].integer();
  const Data::Value waiting = record["waiting"];
  const auto wait_in = [&](const RecordedCall& call) {
    member.pending.push_back({call, true, waiting["seconds"].number()});
  };
  for (const Data::Value& entry : record["calls"].items()) {
    const RecordedCall call = flight_call(entry, evidence);
    if (call.is_transfer()) {
      member.transfers.push_back(call);
      if (waiting["transfer"] && entry["transfer"].integer() >= waiting["transfer"].integer()) wait_in(call);
    } else if (member.collectives.empty() || call.index > member.collectives.back().index) {
      member.collectives.push_back(call);
    } else {
      throw InputError("call {} is out of order", call.index);
    }
  }
  member.sort_transfers();
  if (waiting["call"]) {
    const std::int64_t index = waiting["call"].integer();
    const RecordedCall* held = member.collective(index);
    wait_in(held != nullptr ? *held : RecordedCall{.index = index});
  } else if (waiting && member.pending.empty()) {
    evidence.gaps.push_back(
        fmt::format("Rank {} waits in a send or a receive that its record no longer holds.", member.rank));
  }
}

}  // namespace

std::string read_flight_record(const Data::Value& record, Evidence& evidence) {
  if (const std::int64_t schema = record["schema"].integer(1); schema > flight_record_schema) {
    throw InputError("this flight record has schema {}, and this Tutti reads schema {}: use a newer Tutti", schema,
                     flight_record_schema);
  }
  std::string id = record["communicator"].text();
  if (id.size() != 16 || id.find_first_not_of("0123456789abcdef") != std::string::npos) {
    throw InputError("'communicator' must be 16 hexadecimal digits");
  }
  const int size = record["ranks"].integer(1, max_job_ranks);
  Communicator& communicator = evidence.communicator("communicator " + id, size);
  if (communicator.size != size)
    throw InputError("{} has {} ranks here, and {} elsewhere", id, size, communicator.size);

  Process& process = evidence.process(text_if_any(record["host"]), record["pid"] ? record["pid"].integer() : 0);
  Member member{.source = Source::flight_record,
                .rank = static_cast<int>(record["rank"].integer(0, size - 1)),
                .process = &process,
                .device = static_cast<int>(record["device"] ? record["device"].integer(-1, INT32_MAX) : unknown),
                .life = life_named(record["state"].text()),
                .time = record["time"] ? record["time"].number() : 0};
  if (member.answered()) {
    if (record["version"]) process.version = "Tutti " + text_if_any(record["version"]);
    read_flight_calls(record, member, evidence);
  }
  if (const Data::Value error = record["error"]) {
    member.failure = {error["result"].text(), text_if_any(error["message"]),
                      static_cast<int>(error["rank"] ? error["rank"].integer(-1, size - 1) : unknown)};
  }

  const auto merit = [](const Member& one) { return std::pair(one.answered(), one.time); };
  const auto held = communicator.members.find(member.rank);
  if (held == communicator.members.end() || merit(member) >= merit(held->second)) {
    communicator.members.insert_or_assign(member.rank, std::move(member));
  }
  return id;
}

}  // namespace tutti::doctor
