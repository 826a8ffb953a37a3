#include "validation/results/run.hpp"

#include <boost/algorithm/string/case_conv.hpp>

#include <algorithm>
#include <set>

#include "models/names.hpp"
#include "validation/results/inference.hpp"

namespace tutti::results {
namespace {

/// `run.shared`, with the job that the list of devices shows.
Measurement listed_job(const Run& run) {
  Measurement job = run.shared;
  if (run.devices.empty()) return job;
  std::set<std::string> hosts;
  std::set<std::pair<std::string, std::string>> gpus;
  for (const auto& [rank, device] : run.devices) {
    hosts.insert(device.host);
    gpus.emplace(device.host, device.address);
    if (device.group != run.devices.begin()->second.group) {
      throw InputError(
          "the ranks ran as several groups at once, which Tutti does not model; measure one group, "
          "without NCCL_TESTS_SPLIT or NCCL_TESTS_SPLIT_MASK");
    }
  }
  job.ranks = parse_ranks(std::to_string(run.devices.rbegin()->first + run.ranks_per_device));
  const bool is_complete = std::ssize(run.devices) * run.ranks_per_device == job.ranks;
  job.nodes = is_complete ? static_cast<int>(hosts.size()) : 0;
  job.shares_gpus = run.devices.size() > 1 && gpus.size() == 1;
  return job;
}

void add_row(const Row& row, Collective collective, Measurement measurement, Collector& collector) {
  const std::optional<Call> call = call_of(collective, row.type, row.op, row.root);
  if (!call) return collector.leave_out(of_unknown_operand);
  measurement.call = *call;
  measurement.size = row.size;
  measurement.time = row.time;
  measurement.in_place_time = row.in_place_time;
  measurement.reported_choice = row.reported_choice;
  if (!row.algorithm.empty()) {
    measurement.algorithm = row.algorithm;
    measurement.protocol = row.protocol;
    measurement.channels = row.channels;
  }
  collector.add(std::move(measurement));
}

}  // namespace

double Row::blocks() const {
  const std::optional<DataType> known = type_named(type);
  return known ? static_cast<double>(size) / static_cast<double>(count * size_of(*known)) : 1;
}

void Run::add_device(int rank, Device device, std::string_view model) {
  devices[rank] = std::move(device);
  const std::size_t after_bus = model.find("] ");
  shared.gpu = shortened(after_bus == std::string_view::npos ? model : model.substr(after_bus + 2));
  const std::string name = boost::to_lower_copy(std::string(model));
  for (const std::string_view mark : {"amd", "instinct", "radeon", "gfx"}) {
    if (contains(name, mark)) set_library(Library::rccl);
  }
}

void Run::set_library(Library library, std::string_view version) {
  if (shared.library != Library::rccl) shared.library = library;
  version = version.substr(0, version.find_first_not_of("0123456789."));
  if (!version.empty()) shared.library_version = shortened(version);
}

void Run::set_version_code(std::string_view code) {
  const int number = parse_count(code, 0, 9'999'999);
  const int major = number < 10'000 ? 1000 : 10'000;  // The code gained a digit in 2.9.
  set_library(Library::nccl,
              number == 0 ? "" : fmt::format("{}.{}.{}", number / major, number % major / 100, number % 100));
}

void Run::set_variable(std::string_view written, std::string_view value, Collector& collector) {
  const std::string name = boost::to_upper_copy(std::string(written));
  if (name == "NCCL_MIN_NCHANNELS" || name == "NCCL_MAX_NCHANNELS") {
    const bool is_count = is_integer(value) && value.size() < 4;
    (name == "NCCL_MIN_NCHANNELS" ? least_channels : most_channels) = is_count ? std::stoi(std::string(value)) : 0;
    shared.channels =
        least_channels == most_channels && least_channels > 0 ? std::optional(least_channels) : std::nullopt;
  }
  if ((name != "NCCL_ALGO" && name != "NCCL_PROTO") || value.empty()) return;
  if (value.find_first_of("^,;:") == std::string_view::npos) {
    if (const auto algorithm = nccl_algorithm_named(value); algorithm && name == "NCCL_ALGO") {
      shared.algorithm = *algorithm;
      return;
    }
    for (const Protocol protocol : every<Protocol>()) {
      if (name != "NCCL_PROTO" || key_of(value) != name_of(protocol)) continue;
      shared.protocol = protocol;
      return;
    }
  }
  collector.remark(fmt::format("{} is not one plain choice, so it counts as not forced", name));
}

void collect(const Run& run, Collector& collector) {
  if (run.rows.empty()) return;
  collector.move_to(run.rows.front().line);
  Measurement job = listed_job(run);
  const std::optional<Collective> collective = identify_test(run, job.nodes > 0 ? job.ranks : 0, collector).collective;
  if (const int ranks = collective ? implied_ranks(*collective, run.rows) : 0; ranks > job.ranks) {
    job.ranks = ranks;
    job.nodes = 0;
  }
  if (job.nodes == 0 && !run.devices.empty()) collector.remark("the list of ranks has gaps, so the nodes are unknown");

  // The old `error` column is a rounding error, which does not tell which rows failed.
  const bool all_suspect = run.failed && std::ranges::none_of(run.rows, &Row::wrong);
  for (const Row& row : run.rows) {
    collector.move_to(row.line);
    if (!collective) {
      collector.leave_out(of_unknown_collective);
    } else if (row.wrong || all_suspect) {
      collector.leave_out(with_wrong_data);
    } else if (run.partly_shared) {
      collector.leave_out(on_partly_shared_gpus);
    } else {
      add_row(row, *collective, job, collector);
    }
  }
}

}  // namespace tutti::results
