#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "models/workload.hpp"

// The words and numbers that all formats share.
namespace tutti::results {

inline constexpr int max_channels = 1024;

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}
/// Removes the first line from `text`, and returns it.
std::string_view take_line(std::string_view& text);
std::string replaced(std::string_view text, std::string_view from, std::string_view to);
/// Launchers and CI colour their prefixes, as in "ESC[1;32m".
std::string without_colours(std::string_view text);
std::string shortened(std::string_view text, std::size_t length = 200);
/// Letters and digits alone, in lower case: "Time (us)" and "time_us" are both "timeus".
std::string key_of(std::string_view text);

/// "nan" and "inf" are numbers here, so that they can be refused by name.
std::optional<double> number_in(std::string_view text);
bool is_integer(std::string_view text);
/// Throws InputError unless the time is from a nanosecond to an hour.
Seconds parse_time(std::string_view text, Seconds unit = Microseconds(1));
/// For a time that a row can do without: nothing where parse_time() would refuse it.
std::optional<Seconds> time_in(std::string_view text, Seconds unit = Microseconds(1));
int parse_ranks(std::string_view text);
/// Whether a count of wrong elements is above 0. An empty one and "N/A" mean that nothing was checked.
bool counts_wrong_data(std::string_view text);

std::optional<DataType> type_named(std::string_view word);
/// Nothing where Tutti lacks the type or the operator. `op` and `root` count only where the collective has them.
std::optional<Call> call_of(Collective collective, std::string_view type, std::string_view op, int root);
/// Tutti's name for one of NCCL's algorithms, or nothing.
std::optional<std::string> nccl_algorithm_named(std::string_view word);
/// NCCL's words for a choice in Tutti's, as in "nvls_tree simple 16". Empty for an unknown algorithm.
std::string nccl_choice_named(std::string_view algorithm, std::string_view protocol, std::string_view channels);

struct TestName {
  std::optional<Collective> collective;  ///< Nothing for a test that Tutti does not model, such as hypercube.
};
/// The test that a program's or a file's name mentions, if it mentions exactly one.
std::optional<TestName> test_named_in(std::string_view text);

}  // namespace tutti::results
