#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tutti::results {

using Words = std::span<const std::string_view>;
using Hosts = std::set<std::string, std::less<>>;

std::vector<std::string_view> words_of(std::string_view line);
/// The word after the first that is `key`, or an empty one.
std::string_view word_after(Words words, std::string_view key);

/// A line of a job's output. NCCL_DEBUG appends its messages to whatever the test has printed so far:
///
///     1024   256   float   sum   -1node7:311:311 [0] NCCL INFO Connected all rings
///     `---------- printed ---------'                           `---- message ----'
struct LogLine {
  std::string_view printed;
  std::string_view message;
};
/// `hosts` tells where a host's name begins, if it begins with a digit.
LogLine split_log_line(std::string_view line, const Hosts& hosts);

}  // namespace tutti::results
