#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace tutti {

using Bytes = std::uint64_t;
using Seconds = std::chrono::duration<double>;
using Microseconds = std::chrono::duration<double, std::micro>;

struct Bandwidth {
  double bytes_per_second = 0;

  [[nodiscard]] double gigabytes_per_second() const { return bytes_per_second / 1e9; }
  [[nodiscard]] Seconds time_for(double bytes) const { return Seconds(bytes / bytes_per_second); }
  Bandwidth operator*(double factor) const { return {bytes_per_second * factor}; }
};

inline constexpr Bytes max_message_bytes = Bytes{1} << 40;

// Each parser throws InputError, and none guesses a missing or ambiguous unit.
Bandwidth parse_bandwidth(std::string_view text);
Seconds parse_duration(std::string_view text);
/// Also of more than a minute, which no link takes.
Seconds parse_long_duration(std::string_view text);
/// "85%" as 0.85.
double parse_percentage(std::string_view text);
/// "2" or "2:1" as 2.
double parse_ratio(std::string_view text);
/// A plain number from 0 to 10,000.
double parse_factor(std::string_view text);
int parse_count(std::string_view text, int least, int most);
/// From 1 on, as in "128" or "8k".
int parse_token_count(std::string_view text, int most);
/// K, M, G and T are powers of 1024, as in nccl-tests.
Bytes parse_size(std::string_view text);

/// Exact, in the largest unit that divides it: "8 B", "1536 KiB".
std::string format_size(Bytes bytes);

}  // namespace tutti
