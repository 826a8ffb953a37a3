#pragma once

#include <istream>

#include "validation/doctor/log_roster.hpp"

namespace tutti::doctor {

/// Streams the logs of one job, and keeps a few numbers for each call.
class LogReader {
 public:
  explicit LogReader(Evidence& evidence) : evidence_(evidence), roster_(evidence) {}

  /// `start` is what has already been taken from the stream. Returns whether this was a log.
  bool read(const std::string& path, std::string start, std::istream& stream);
  void finish();

 private:
  enum class LineKind : std::uint8_t { other, call, damaged_call, life };

  LineKind read_line(std::string_view line);
  LineKind read_message(const LogMessage& message);
  LineKind read_call(const LogMessage& message, const Process* process, const CallLine& line);
  std::optional<RecordedCall> call_in(const CallLine& line);
  void add_call(LoggedRank& rank, RecordedCall call, const CallLine& line);
  void lose_call(const Process* process, const CallLine& line);
  void read_setting(std::string_view text, Process* process);
  void add_warning(const Process* process, std::string_view text);

  Evidence& evidence_;
  LogRoster roster_;
  std::vector<LogMessage> messages_;
  std::map<std::tuple<std::string, int, int>, std::optional<RecordedCall>> patterns_;
  std::set<std::pair<const Process*, std::string>> warned_;
  std::set<LoggedRank*> callers_in_file_;
  bool is_log_ = false;
  std::size_t damaged_lines_ = 0;
};

}  // namespace tutti::doctor
