#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tutti::checkup {

enum class Status : std::uint8_t { ok, note, problem };

/// One line of the report.
struct Check {
  std::string topic;
  Status status = Status::ok;
  std::string text = {};
  std::string advice = {};
  std::string gist = {};  ///< What a job's hosts should have in common. Empty where they may differ.
};

struct HostChecks {
  std::string host;
  std::vector<Check> checks;
};

}  // namespace tutti::checkup
