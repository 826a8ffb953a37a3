#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

// The form of NCCL's, RCCL's and Tutti's log lines.
namespace tutti::doctor {

/// "[time] host:pid:tid [device] file:line NCCL WARN text", where the time and the file are optional.
struct LogMessage {
  std::string_view host = {};  ///< Empty where the origin is lost. Other output may be glued to its front.
  std::int64_t pid = 0;
  std::int64_t thread = 0;
  int device = 0;
  double time = 0;
  bool is_warning = false;
  std::string_view text = {};
};

/// Processes that share a file cut into each other's lines. Text that is of no message comes without a host.
void split_messages(std::string_view line, std::vector<LogMessage>& messages);

/// "AllReduce: opCount 0 ... count 8 datatype 7 op 0 root 0 comm 0x5 [nranks=2] stream 0x7"
struct CallLine {
  std::string_view name;
  bool is_whole = false;  ///< Otherwise nothing below can be trusted.
  std::uint64_t op_count = 0;
  std::int64_t count = 0;
  int type = 0;
  int op = 0;
  int root = 0;
  std::uint64_t handle = 0;
  int size = 0;
  std::uint64_t stream = 0;
  std::optional<int> global_rank = {};   ///< RCCL's.
  std::optional<std::uint64_t> id = {};  ///< Tutti's.
};
std::optional<CallLine> parse_call_line(std::string_view text);

/// The number that follows the first `key` in `text`. In base 16 it may start with "0x".
std::optional<std::uint64_t> number_after(std::string_view text, std::string_view key, int base = 10);

}  // namespace tutti::doctor
