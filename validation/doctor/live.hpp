#pragma once

#include <chrono>

#include "validation/doctor/evidence.hpp"

namespace tutti::doctor {

struct LiveQuery {
  std::vector<int> pids = {};  ///< Empty for all of this user's processes.
  std::chrono::milliseconds patience = std::chrono::seconds(3);
};

struct LiveAnswers {
  Evidence evidence = {};
  std::string records = {};  ///< As they came, one on each line.
};

/// Asks the processes on this host for the flight records of their communicators. Those that do not answer are gaps.
LiveAnswers ask_live_jobs(const LiveQuery& query);

}  // namespace tutti::doctor
