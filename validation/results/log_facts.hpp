#pragma once

#include "validation/results/log_line.hpp"
#include "validation/results/run.hpp"

// What the lines around a table say about its run.
namespace tutti::results {

/// A header's lines, in the order in which they are printed. A step back means that another run has begun.
enum class Stage : std::uint8_t { none, banner, name, options, devices, placements, titles, rows };
Stage stage_of(std::string_view line);

/// Reads a line of a header or a footer, or one of the library's messages. Other lines change nothing.
void read_facts(std::string_view line, Words words, Run& run, Collector& collector);

/// "#  Rank  3 Group  0 Pid 77 on node7 device  3 [0x1b] NVIDIA H100". Returns the host, or nothing for another line.
std::optional<std::string_view> read_device(Words words, Run& run);

/// The test that a command line starts, as in "mpirun build/all_reduce_perf -b 8".
std::optional<TestName> commanded_test(Words words);

}  // namespace tutti::results
