#include "validation/tuning/gathering.hpp"

#include <fmt/core.h>

#include <bit>

#include "models/names.hpp"
#include "validation/tuning/probes.hpp"

namespace tutti::tuning {
namespace {

/// Every way that a check would time, with the least and the greatest size.
std::map<Way, std::pair<Bytes, Bytes>> spans_of(const Evidence& evidence, const Call& call) {
  constexpr Bytes longest_run = Bytes{16} << 30;
  std::map<Way, std::pair<Bytes, Bytes>> spans;
  for (const Bytes size : probe_sizes(evidence, call, 0, longest_run)) {
    for (const Way& way : ways_at(evidence, size, 1)) spans.try_emplace(way, size, size).first->second.second = size;
  }
  return spans;
}

std::string forcing_of_vendor(const Way& way) {
  if (!way) return "";
  std::string algorithm = way->algorithm;
  std::erase(algorithm, '_');
  std::string variables = fmt::format("NCCL_ALGO={} NCCL_PROTO={} ", algorithm, name_of(way->protocol));
  if (way->channels == 0) return variables;
  return variables + fmt::format("NCCL_MIN_NCHANNELS={0} NCCL_MAX_NCHANNELS={0} ", way->channels);
}

std::string command_for(const Table& table, Collective collective, const Way& way, Bytes first, Bytes last) {
  std::string sweep = fmt::format("-b {} -e {} -f 2", std::max<Bytes>(8, std::bit_floor(first)), std::bit_ceil(last));
  if (has_root(collective)) sweep += fmt::format(" --root {}", table.root);
  if (table.library != Library::tutti) {
    return fmt::format("env NCCL_DEBUG=INFO NCCL_DEBUG_SUBSYS=ENV {}\"$TESTS/{}_perf\" {} -g 1 -d {} -o {}{}",
                       forcing_of_vendor(way), name_of(collective), sweep, name_of(table.type), name_of(table.op),
                       table.graph ? " -G 10" : "");
  }
  std::string command =
      fmt::format("\"$TUTTI\" bench --collective {} {} --dtype {} --op {} --format json{}", name_of(collective), sweep,
                  name_of(table.type), name_of(table.op), table.graph ? " --graph" : "");
  if (table.system.device == "host") command += " --backend host";
  if (!way) return command;
  command += fmt::format(" --algo {} --proto {} --channels {}", way->algorithm, name_of(way->protocol), way->channels);
  return way->chunk == 0 ? command : command + fmt::format(" --chunk {}", way->chunk);
}

}  // namespace

std::string gathering_script(const Table& table) {
  const bool is_own = table.library == Library::tutti;
  std::string script = "#!/bin/sh\n# Gathers times for: tutti check TABLE --results results\n";
  script += is_own ? "TUTTI=${TUTTI:-tutti}\n"
                   : "TESTS=${TESTS:-./build}  # The programs of nccl-tests or rccl-tests, built with MPI.\n";
  script +=
      "unset NCCL_ALGO NCCL_PROTO TUTTI_TUNING_FILE  # Or they would steer the runs of the default.\n"
      "REPEATS=${REPEATS:-3}\n"
      "# Takes the ranks, the nodes and a command. With Slurm: r=$1 n=$2; shift 2; srun -n $r -N $n \"$@\"\n"
      "launch() { ranks=$1 nodes=$2; shift 2; mpirun -np \"$ranks\" -N $(((ranks + nodes - 1) / nodes)) \"$@\"; }\n"
      "mkdir -p results\nfor run in $(seq \"$REPEATS\"); do\n";
  for (const TunedJob& job : table.jobs) {
    const Shape& shape = job.shape;
    const bool as_threads = is_own && table.direct && shape.nodes == 1;
    for (const Section& section : job.sections) {
      std::map<Way, std::pair<Bytes, Bytes>> spans;
      for (auto [way, span] : spans_of({shape, 0, section}, table.call_of(section.collective))) {
        Way forced = way;
        if (forced && !is_own) forced->chunk = 0;  // No variable sets it.
        auto& [first, last] = spans.try_emplace(forced, span).first->second;
        first = std::min(first, span.first);
        last = std::max(last, span.second);
      }
      int number = 0;
      for (const auto& [way, span] : spans) {
        const std::string command = command_for(table, section.collective, way, span.first, span.second);
        script += fmt::format("  {} >\"results/{}_{}x{}_{}_$run.{}\"\n",
                              as_threads ? fmt::format("{} --ranks {}", command, shape.ranks)
                                         : fmt::format("launch {} {} {}", shape.ranks, shape.nodes, command),
                              name_of(section.collective), shape.ranks, shape.nodes, number++, is_own ? "json" : "txt");
      }
    }
  }
  return script + "done\n";
}

}  // namespace tutti::tuning
