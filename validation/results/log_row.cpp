#include "validation/results/log_row.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <utility>

#include "models/names.hpp"
#include "models/placement.hpp"

namespace tutti::results {
namespace {

constexpr std::size_t cells_per_placement = 4;  // Time, algbw, busbw and the check.
constexpr std::size_t max_cells = 64;

bool is_cell(std::string_view word) {
  if (word.ends_with('*')) word.remove_suffix(1);  // rccl-tests marks an error that is too large.
  return word == "n/a" || number_in(word);
}

bool is_name(std::string_view word) {
  return std::isalpha(static_cast<unsigned char>(word.front())) != 0 && !is_cell(word);
}

bool is_check(std::string_view title) {
  return title == "#wrong" || title == "error" || title == "res" || title == "delta";
}

std::size_t leading_cells(Words words) {
  return std::ranges::find_if_not(words, is_cell) - words.begin();
}

Layout guessed_layout(const RowText& text) {
  Layout layout;
  if (text.cells.size() % cells_per_placement == 1) layout.titles.emplace_back("root");
  do {
    // Only the old `error` column is printed as in "0e+00".
    const std::size_t check = layout.titles.size() + cells_per_placement - 1;
    const bool is_error = check < text.cells.size() && text.cells[check].find('e') == 1;
    layout.titles.insert(layout.titles.end(), {"time", "algbw", "busbw", is_error ? "error" : "#wrong"});
  } while (layout.titles.size() + cells_per_placement <= text.cells.size());
  return layout;
}

/// Whether size / time is the row's algbw, which shows that no cell has slipped into another's place.
bool adds_up(const Row& row, double seconds) {
  const double expected = static_cast<double>(row.size) / seconds / 1e9;
  const auto is_near = [&](double algbw) { return std::abs(row.algbw - algbw) <= 0.01 + 0.05 * algbw; };
  if (!std::isfinite(expected)) return false;
  // Old versions leave a rank's own block out.
  return is_near(expected) || (row.blocks() > 1 && is_near(expected * (1 - 1 / row.blocks())));
}

void read_checks(const RowText& text, const Layout& layout, Row& row) {
  bool* checked = &row.checked_out_of_place;
  for (std::size_t i = 0; i < std::min(layout.titles.size(), text.cells.size()); ++i) {
    if (!is_check(layout.titles[i])) continue;
    const std::string_view cell = text.cells[i];
    row.wrong = row.wrong || cell.ends_with('*') || (layout.titles[i] == "#wrong" && counts_wrong_data(cell));
    *std::exchange(checked, &row.checked_in_place) = cell != "n/a";
  }
  // One check alone says nothing about which test this is.
  if (text.cells.size() < 2 * cells_per_placement) row.checked_out_of_place = false;
}

/// rccl-tests has such columns too, with `nchannels`, but they report a choice that nobody forced.
bool has_bench_choice(const Layout& layout) {
  return std::ranges::count(layout.titles, "ch") > 0;
}

void read_bench_choice(Words words, Row& row) {
  if (words[0] == "none") return;
  row.algorithm = shortened(words[0]);
  row.protocol = parse_name<Protocol>(words[1]);
  row.channels = parse_count(words[2], 1, max_channels);
}

}  // namespace

std::size_t Layout::numeric_cells() const {
  return std::max<std::size_t>(cells_per_placement,
                               titles.rend() - std::find_if(titles.rbegin(), titles.rend(), is_check));
}

std::optional<Layout> layout_titled(Words words) {
  auto title = std::ranges::find(words, "type");
  if (std::find(title, words.end(), "busbw") == words.end() || words.size() > max_cells) return std::nullopt;
  if (++title; *title == "redop" || *title == "op") ++title;
  Layout layout{{title, words.end()}};
  if (word_after(words, "bytes") == "n")
    layout.time_unit = std::chrono::milliseconds(1);  // The first release's header.
  return layout;
}

bool RowText::is_complete(const Layout& layout) const {
  return cells.size() >= (layout.empty() ? 2 * cells_per_placement : layout.numeric_cells());
}

void RowText::resume(Words words) {
  words = words.subspan(std::ranges::find_if(words, is_cell) - words.begin());
  const std::size_t more = leading_cells(words);
  if (more < cells_per_placement - 1 || more > max_cells) return;
  cells.insert(cells.end(), words.begin(), words.begin() + more);
  later_words.assign(words.begin() + more, words.end());
  is_pieced_together = true;
}

std::optional<RowText> row_starting_in(Words words, int line) {
  for (; words.size() >= 3; words = words.subspan(1)) {
    const std::string_view size = words[0].substr(words[0].find_last_of(":]|") + 1);  // A long one touches the prefix.
    if (!is_integer(size) || !is_integer(words[1]) || !is_name(words[2])) continue;
    RowText row{line, size, words[1], words[2]};
    Words rest = words.subspan(3);
    if (!rest.empty() && is_name(rest.front())) {
      row.op = rest.front();
      rest = rest.subspan(1);
    }
    const std::size_t cells = leading_cells(rest);
    if (!type_named(row.type) && cells < 2 * cells_per_placement) continue;
    row.cells.assign(rest.begin(), rest.begin() + cells);
    row.later_words.assign(rest.begin() + cells, rest.end());
    return row;
  }
  return std::nullopt;
}

std::optional<Row> parse_row(const RowText& text, const Layout& layout, Collector& collector) {
  if (layout.empty()) return parse_row(text, guessed_layout(text), collector);
  Row row{text.line, parse_size(text.size), parse_size(text.count), std::string(text.type), std::string(text.op)};
  if (row.size == 0 || row.count == 0) return std::nullopt;

  const std::size_t time = layout.titles.front() == "root" ? 1 : 0;
  if (layout.titles[time] == "cputime") {
    collector.leave_out(with_cpu_time);
    return std::nullopt;
  }
  bool is_sound = text.cells.size() >= time + cells_per_placement && (time == 0 || is_integer(text.cells[0]));
  if (is_sound) {
    row.algbw = number_in(text.cells[time + 1]).value_or(0);
    row.busbw = number_in(text.cells[time + 2]).value_or(0);
    const bool is_regular = !text.is_pieced_together && text.cells.size() == layout.numeric_cells();
    is_sound = is_regular || adds_up(row, number_in(text.cells[time]).value_or(0) * layout.time_unit.count());
  }
  if (!is_sound || (has_bench_choice(layout) && text.later_words.size() < 3)) {
    collector.leave_out("cut short or garbled by other output");
    return std::nullopt;
  }
  if (time > 0 && text.cells[0] != "-1") row.root = parse_count(text.cells[0], 0, max_job_ranks);
  row.time = parse_time(text.cells[time], layout.time_unit);
  const std::size_t second_time =
      std::find(layout.titles.begin() + time + 1, layout.titles.end(), "time") - layout.titles.begin();
  if (text.cells.size() == layout.numeric_cells() && second_time < text.cells.size()) {
    row.in_place_time = time_in(text.cells[second_time], layout.time_unit);
  }
  read_checks(text, layout, row);
  if (std::ranges::count(layout.titles, "nchannels") > 0 && text.later_words.size() >= 3) {
    row.reported_choice = nccl_choice_named(text.later_words[0], text.later_words[1], text.later_words[2]);
  }
  if (has_bench_choice(layout)) read_bench_choice(text.later_words, row);
  return row;
}

}  // namespace tutti::results
