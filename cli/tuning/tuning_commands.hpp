#pragma once

#include "cli/commands.hpp"
#include "validation/tuning/on_hardware.hpp"

namespace tutti::cli {

/// Sizes of jobs, as typed. One of the three may be a list.
struct JobList {
  std::optional<std::string> nodes;
  std::optional<std::string> gpus;
  std::optional<std::string> ranks;
  std::optional<int> gpus_per_node;

  [[nodiscard]] bool is_empty() const { return !nodes && !gpus && !ranks && !gpus_per_node; }
  [[nodiscard]] std::vector<Placement> place_on(const Topology& topology) const;
};

struct TuneOptions {
  std::string topology;
  JobList jobs;
  std::vector<std::string> overrides;
  std::optional<std::string> library;
  std::optional<std::string> collectives;
  bool direct = false;
  bool staged = false;
  std::optional<std::string> output;
  std::optional<std::string> page_file;
  std::optional<std::string> csv_file;
  bool commands = false;
};

struct CheckOptions {
  std::string table;
  std::optional<std::string> output;
  std::optional<std::string> page_file;
  std::optional<std::string> collectives;
  std::string tolerance = "5%";
  std::vector<std::string> results;
  std::optional<std::string> topology;
  std::vector<std::string> overrides;
  JobList jobs;
  std::optional<int> nodes_per_domain;
  std::optional<std::string> library_path;
  tuning::Examination examination;
};

void tune(const SharedOptions& shared, const TuneOptions& options);
ExitStatus check(const SharedOptions& shared, const BenchOptions& bench, const CheckOptions& options);

}  // namespace tutti::cli
