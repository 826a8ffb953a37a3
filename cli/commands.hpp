#pragma once

#include "cli/options.hpp"
#include "models/placement.hpp"
#include "validation/bench.hpp"

namespace tutti::cli {

enum ExitStatus : std::uint8_t { fine, finding, bad_usage };

struct SimOptions {
  std::vector<std::string> topologies;
  JobSize size;
  std::vector<std::string> overrides;
  std::optional<std::string> library;
  bool direct = false;
  bool exact = false;
  bool explain = false;
  std::optional<std::string> trace_file;
  std::optional<std::string> page_file;
  std::vector<std::string> alongside;
};

struct BenchOptions {
  std::optional<std::string> backend;
  std::optional<int> ranks;
  BenchMethod method;
  std::optional<std::string> peer_library;
  std::optional<std::string> id_file;
  std::optional<std::string> suites;
  bool plain = false;
  bool contenders = false;

  [[nodiscard]] std::optional<BenchBackend> parsed_backend() const;
  [[nodiscard]] std::optional<Launch> launch() const;
};

void sim(const SharedOptions& shared, const SimOptions& options);
void compare(const SharedOptions& shared, const SimOptions& options);
ExitStatus bench(const SharedOptions& shared, const BenchOptions& options);

}  // namespace tutti::cli
