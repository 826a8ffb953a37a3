#include "validation/results/collector.hpp"

#include <fmt/ranges.h>

#include <filesystem>

namespace tutti::results {

Collector::Collector(const std::string& path)
    : path_(path), file_name_(std::filesystem::path(path).filename().string()) {}

std::string Collector::location() const {
  return fmt::format("{}:{}", path_, line_);
}

void Collector::add(Measurement measurement) {
  if (measurement.size == 0) return;
  if (measurements_.size() == max_rows) throw InputError("this is past the limit of {} rows", max_rows);
  if (measurement.ranks > 0 && measurement.call.root >= measurement.ranks) {
    throw InputError("root {} is not one of {} ranks", measurement.call.root, measurement.ranks);
  }
  if (measurement.source.empty()) measurement.source = file_name_;
  measurement.location = location();
  measurements_.push_back(std::move(measurement));
}

void Collector::leave_out(const std::string& reason) {
  remark(reason);
  ++notes_[reason].rows_left_out;
}

void Collector::remark(const std::string& text) {
  notes_.try_emplace(text, Note{line_});
}

Results Collector::finish() {
  std::vector<std::string> notes;
  for (const auto& [text, note] : notes_) {
    move_to(note.first_line);
    const int rows = note.rows_left_out;
    notes.push_back(rows == 0 ? fmt::format("{}: {}", location(), text)
                              : fmt::format("{}: left out {} row{} {}", location(), rows, rows > 1 ? "s" : "", text));
  }
  if (!measurements_.empty()) return {std::move(measurements_), notes};
  if (!notes.empty()) throw InputError("{}; no measurement remains", fmt::join(notes, "; "));
  throw InputError(
      "{}: found no times for a size above 0; expected the output of nccl-tests, rccl-tests or 'tutti bench', or a CSV "
      "with the columns nodes, gpus_per_node, collective, bytes and time_us. JSON must have no other text above it",
      path_);
}

}  // namespace tutti::results
