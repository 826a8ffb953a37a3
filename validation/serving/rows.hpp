#pragma once

#include <string>
#include <vector>

#include "models/units.hpp"

namespace tutti::serving {

/// What was served. A row's own columns replace these.
struct Subject {
  std::string model = "kimi-k2.5";
  std::string input = "8k";
  std::string output = "1k";
  std::string precision = {};  ///< Empty for the one that a plan would choose.
};

/// One measured operating point.
struct Row {
  std::string location;
  std::string topology;
  Subject subject;
  bool disaggregated = false;
  int prefill_gpus = 0;  ///< Of one engine.
  int decode_gpus = 0;
  int concurrency = 0;
  double tokens_per_gpu = 0;
  Seconds tpot{};
};

/// Whether it is a plain file with a column `tpot_ms`. It leaves a pipe unread.
bool holds_serving_rows(const std::string& path);

/// Throws InputError with the line and the cause.
std::vector<Row> read_rows(const std::string& path, const Subject& subject);

}  // namespace tutti::serving
