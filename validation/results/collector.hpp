#pragma once

#include <map>
#include <string>

#include "models/error.hpp"
#include "validation/results/read.hpp"

namespace tutti::results {

inline constexpr Bytes max_results_bytes = 64 << 20;
inline constexpr std::size_t max_rows = 1'000'000;

/// Gathers one file's measurements and notes, and knows which line is being read.
class Collector {
 public:
  explicit Collector(const std::string& path);

  void move_to(int line) { line_ = line; }
  [[nodiscard]] int line() const { return line_; }
  [[nodiscard]] std::string location() const;
  [[nodiscard]] const std::string& file_name() const { return file_name_; }

  /// Measurements of size 0 are dropped.
  void add(Measurement measurement);
  /// Counts a row towards a note that reads "left out 3 rows `reason`".
  void leave_out(const std::string& reason);
  /// A note that is kept once, with the first line that it applies to.
  void remark(const std::string& text);

  /// Throws InputError if there is no measurement.
  Results finish();

 private:
  struct Note {
    int first_line = 0;
    int rows_left_out = 0;
  };

  std::string path_;
  std::string file_name_;
  int line_ = 1;
  std::vector<Measurement> measurements_;
  std::map<std::string, Note> notes_;
};

inline const std::string with_wrong_data = "with wrong data";
inline const std::string with_cpu_time = "whose time is the CPU's, to launch a call and not to finish it (-C 1)";
inline const std::string of_unknown_collective = "of a collective that Tutti does not model";
inline const std::string of_unknown_operand = "of a data type or an operator that Tutti does not model";
inline const std::string on_partly_shared_gpus = "where some ranks, but not all, shared a GPU";
inline const std::string in_place_only = "there are no out-of-place times, so the in-place ones stand in";

}  // namespace tutti::results
