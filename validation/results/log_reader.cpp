#include <cctype>
#include <cmath>
#include <utility>

#include "validation/results/formats.hpp"
#include "validation/results/log_facts.hpp"
#include "validation/results/log_row.hpp"

namespace tutti::results {
namespace {

/// Far beyond any line of a test, even with a message appended.
constexpr std::size_t longest_line = 16 << 10;

/// Divides a job's output into runs.
class LogReader {
 public:
  explicit LogReader(Collector& collector) : collector_(collector) {}

  void read(std::string_view text, int line) {
    collector_.move_to(line);
    const LogLine parts = split_log_line(text, hosts_);
    read_printed(parts.printed);
    if (!parts.message.empty()) read_facts(parts.message, words_of(parts.message), run_, collector_);
  }

  void end_run() {
    end_row();
    const int line = collector_.line();
    collect(run_, collector_);
    collector_.move_to(line);
    run_ = {};
    layout_ = {};
    stage_ = Stage::none;
  }

 private:
  void read_printed(std::string_view text) {
    const std::vector<std::string_view> words = words_of(text);
    if (words.empty()) return;
    if (std::optional<RowText> row = row_starting_in(words, collector_.line())) {
      end_row();
      if (begins_bare_table(*row)) end_run();
      enter(Stage::rows);
      row_ = std::move(row);
    } else if (std::optional<Layout> layout = layout_titled(words)) {
      enter(Stage::titles);
      layout_ = std::move(*layout);
    } else if (contains(text, "avg bus bandwidth") || contains(text, "collective test concluded")) {
      end_run();
    } else {
      read_other(text, words);
    }
  }

  void read_other(std::string_view text, Words words) {
    const Stage stage = stage_of(text);
    if (stage != Stage::none) enter(stage);
    if (stage == Stage::none && contains(text, "_perf")) {
      if (const std::optional<TestName> test = commanded_test(words)) commanded_ = test;
    }
    if (const auto host = read_device(words, run_)) hosts_.emplace(host->substr(0, host->find('.')));
    read_facts(text, words, run_, collector_);
    if (row_ && !row_->is_complete(layout_)) row_->resume(words);
  }

  /// Where rows were saved without any header, only a command or a smaller size shows that another test has begun.
  [[nodiscard]] bool begins_bare_table(const RowText& row) const {
    if (!layout_.empty() || run_.rows.empty() || run_.declared || !run_.devices.empty()) return false;
    return commanded_ || (!run_.commanded && number_in(row.size) < run_.rows.back().size);
  }

  void enter(Stage stage) {
    if (stage <= stage_ && stage != Stage::rows) end_run();
    if (stage_ == Stage::none) run_.commanded = std::exchange(commanded_, std::nullopt);
    stage_ = stage;
  }

  void end_row() {
    if (!row_) return;
    const int line = collector_.line();
    collector_.move_to(row_->line);
    if (run_.rows.size() == max_rows) throw InputError("this is past the limit of {} rows", max_rows);
    if (std::optional<Row> row = parse_row(*row_, layout_, collector_)) {
      const auto logged = run_.logged_choices.find(std::round(static_cast<double>(row->size) / row->blocks()));
      if (logged != run_.logged_choices.end()) row->reported_choice = logged->second;
      run_.rows.push_back(std::move(*row));
    }
    collector_.move_to(line);
    row_.reset();
  }

  Collector& collector_;
  Run run_;
  Stage stage_ = Stage::none;
  Layout layout_;
  std::optional<RowText> row_;         // The latest, which later lines may add to.
  std::optional<TestName> commanded_;  // For the next run.
  Hosts hosts_;
};

}  // namespace

void read_log(std::string text, Collector& collector) {
  // All marks and titles are looked for in lower case.
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  std::string_view rest = text;
  LogReader reader(collector);
  for (int line = 1; !rest.empty(); ++line) reader.read(take_line(rest).substr(0, longest_line), line);
  reader.end_run();
}

}  // namespace tutti::results
