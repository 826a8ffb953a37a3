#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "validation/results/collector.hpp"
#include "validation/results/fields.hpp"

namespace tutti::results {

/// A line of nccl-tests' table.
struct Row {
  int line = 0;
  Bytes size = 0;
  std::uint64_t count = 0;
  std::string type = {};
  std::string op = {};
  int root = -1;
  Seconds time{};
  double algbw = 0;  ///< In GB/s, like `busbw`.
  double busbw = 0;
  bool checked_out_of_place = false;
  bool checked_in_place = false;
  bool wrong = false;
  std::optional<Seconds> in_place_time = {};
  std::string reported_choice = {};

  // Only `tutti bench` gives these.
  std::string algorithm = {};
  std::optional<Protocol> protocol = {};
  std::optional<int> channels = {};

  /// The size over that of `count` elements: the ranks, where a buffer has a block for each, and otherwise 1.
  [[nodiscard]] double blocks() const;
};

struct Device {
  std::string host;
  std::string address;  ///< Index and bus: a launcher can make each rank's GPU its device 0.
  int group = 0;
};

/// One execution of a test program, as its text or its JSON tells it.
struct Run {
  Measurement shared;                 ///< What all rows have in common.
  std::optional<TestName> declared;   ///< By the program itself.
  std::optional<TestName> commanded;  ///< By a command line before it.
  std::map<int, Device> devices;      ///< By rank.
  int ranks_per_device = 1;           ///< JSON lists only the first rank of each process.
  bool failed = false;                ///< The footer reports wrong data.
  bool partly_shared = false;         ///< Fewer GPUs than ranks, but more than one.
  int least_channels = 0;             ///< As its variables say, like `most_channels`.
  int most_channels = 0;
  std::vector<Row> rows;
  std::map<double, std::string> logged_choices;  ///< The latest for each size of one rank's block.

  void add_device(int rank, Device device, std::string_view model);
  /// RCCL prints some of NCCL's banners too, so a sign of RCCL prevails.
  void set_library(Library library, std::string_view version = {});
  /// As ncclGetVersion() gives it: 22902 for 2.29.2.
  void set_version_code(std::string_view code);
  /// Takes NCCL_ALGO, NCCL_PROTO, and NCCL_MIN_NCHANNELS where it equals NCCL_MAX_NCHANNELS. It ignores other
  /// variables.
  void set_variable(std::string_view written, std::string_view value, Collector& collector);
};

/// Works out the collective and the job's size, and hands over the rows.
void collect(const Run& run, Collector& collector);

}  // namespace tutti::results
