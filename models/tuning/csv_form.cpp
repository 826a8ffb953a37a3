#include <boost/algorithm/string/predicate.hpp>

#include <algorithm>
#include <map>
#include <sstream>

#include "models/error.hpp"
#include "models/names.hpp"
#include "models/settings.hpp"
#include "models/text_file.hpp"
#include "models/tuning/forms.hpp"
#include "models/tuning/nccl_terms.hpp"

// The file of NVIDIA's example tuner: a rule on each line, of which the first that matches a call counts.
namespace tutti::tuning {
namespace {

constexpr int max_csv_rules = 10'000;
constexpr std::size_t max_csv_row = 1024;
constexpr int least_rule_cells = 8;
constexpr std::string_view csv_columns = "collective,min_bytes,max_bytes,algorithm,protocol,channels,nodes,ranks";

using Cells = std::vector<std::string>;

struct CsvRule {
  Shape shape;
  Collective collective = Collective::all_reduce;
  Range range;
  std::optional<int> pipelined;  // None stands for any, here and below.
  std::optional<int> registered;
};

/// Spreadsheets also divide cells by semicolons or tabs.
char separator_of(std::string_view row) {
  for (const char separator : {',', ';', '\t'}) {
    if (std::ranges::count(row, separator) >= least_rule_cells - 1) return separator;
  }
  return ',';
}

/// Without the quotes and the empty cells at the end that spreadsheets add.
Cells cells_of(std::string row) {
  std::erase(row, '"');
  if (row.size() > max_csv_row) throw InputError("the row is longer than {} characters", max_csv_row);
  Cells cells = split_list(row, separator_of(row));
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

/// Even where the rest is damaged, or cut off by the '#' of a spreadsheet's error.
bool begins_rule(const std::string& row) {
  const std::size_t end = row.find_first_of(",;\t");
  const Cells first = cells_of(row.substr(0, end));
  return end != std::string::npos && !first.empty() &&
         std::ranges::any_of(every<Collective>(), [&](Collective kind) { return same_name(first[0], name_of(kind)); });
}

bool is_header(const Cells& cells) {
  return cells.size() > 2 && (cells[1] + cells[2]).find_first_of("0123456789") == std::string::npos;
}

/// NVIDIA's plugin goes by position, so a header cannot move a column.
void expect_usual_order(const Cells& titles) {
  static const std::vector<Cells> words_of_columns = {
      {"coll"}, {"min", "from"},    {"max"},         {"algo"}, {"proto"},
      {"chan"}, {"node", "domain"}, {"rank", "gpu"}, {"pipe"}, {"reg"}};
  for (std::size_t column = 0; column < std::min(titles.size(), words_of_columns.size()); ++column) {
    const auto is_named = [&](const Cells& words) {
      return std::ranges::any_of(words,
                                 [&](const std::string& word) { return boost::icontains(titles[column], word); });
    };
    if (!is_named(words_of_columns[column]) && std::ranges::any_of(words_of_columns, is_named)) {
      throw InputError("'{}' cannot be column {}; the order is {}[,pipeOps[,regBuff]]", titles[column], column + 1,
                       csv_columns);
    }
  }
}

std::optional<int> count_or_any(const Cells& cells, std::size_t column, int least, int most) {
  if (column >= cells.size() || cells[column] == "-1") return std::nullopt;
  return parse_count(cells[column], least, most);
}

/// People write -1 or the largest 64-bit number for "no end".
Bytes upper_end(const std::string& cell) {
  const bool is_whole = !cell.empty() && cell.find_first_not_of("0123456789") == std::string::npos;
  const bool is_endless = cell == "-1" || (is_whole && std::strtoull(cell.c_str(), nullptr, 10) > max_message_bytes);
  return is_endless ? max_message_bytes : parse_size(cell);
}

CsvRule parse_rule(const Cells& cells) {
  if (std::ssize(cells) < least_rule_cells || cells.size() > 10) {
    throw InputError("a rule has 8 to 10 cells between commas, not {}: {}[,pipeOps[,regBuff]]", cells.size(),
                     csv_columns);
  }
  CsvRule rule;
  rule.collective = parse_name<Collective>(cells[0]);
  if (!nccl_tunes(rule.collective)) throw InputError("NCCL does not ask a tuner about {}", name_of(rule.collective));
  rule.range = {parse_size(cells[1]), upper_end(cells[2]),
                Recipe{std::string(nccl_algorithms.at(nccl_algorithm_id(cells[3]))), parse_name<Protocol>(cells[4]),
                       count_or_any(cells, 5, 0, max_table_channels).value_or(0)}};
  if (rule.range.from > rule.range.to) {
    throw InputError("min_bytes, {}, is larger than max_bytes, {}", rule.range.from, rule.range.to);
  }
  rule.shape.domains = count_or_any(cells, 6, 1, max_table_count).value_or(0);
  rule.shape.ranks = count_or_any(cells, 7, 1, max_table_count).value_or(0);
  rule.pipelined = count_or_any(cells, 8, 0, max_table_count);
  rule.registered = count_or_any(cells, 9, 0, 1);
  return rule;
}

/// Ranges that do not overlap, by their upper end.
using Cover = std::map<Bytes, Range>;

bool overlaps(const Cover& cover, const Range& range) {
  const auto next = cover.lower_bound(range.from);
  return next != cover.end() && next->second.from <= range.to;
}

void add_uncovered_parts(Cover& cover, Range range) {
  for (auto taken = cover.lower_bound(range.from); taken != cover.end() && taken->second.from <= range.to; ++taken) {
    const Bytes start = taken->second.from;
    if (start > range.from) cover.emplace(start - 1, Range{range.from, start - 1, range.choice});
    range.from = taken->first + 1;
  }
  if (range.from <= range.to) cover.emplace(range.to, range);
}

/// Sorts rules into jobs, so that the first job with a range for a call has the first rule for it.
class RuleJobs {
 public:
  /// Returns whether an earlier rule of its job covers some of its sizes.
  bool add(const CsvRule& rule) {
    Job& job = job_for(rule);
    if (!job.covers.contains(rule.collective)) job.collectives.push_back(rule.collective);
    const bool is_covered = overlaps(job.covers[rule.collective], rule.range);
    add_uncovered_parts(job.covers[rule.collective], rule.range);
    return is_covered;
  }

  [[nodiscard]] std::vector<TunedJob> tuned_jobs() const {
    std::vector<TunedJob> tuned;
    for (const Job& job : jobs_) {
      tuned.push_back({job.shape, {}});
      for (const Collective collective : job.collectives) {
        Section& section = tuned.back().sections.emplace_back(Section{collective, {}});
        for (const auto& [end, range] : job.covers.at(collective)) section.ranges.push_back(range);
      }
    }
    return tuned;
  }

 private:
  struct Job {
    Shape shape;
    std::vector<Collective> collectives = {};  // In the file's order.
    std::map<Collective, Cover> covers = {};
  };

  /// A rule joins the last job of its shape, unless that would put it before an earlier rule for the same calls.
  Job& job_for(const CsvRule& rule) {
    const auto holds_its_calls = [&](const Job& job) {
      const auto cover = job.shape.admits(rule.shape) ? job.covers.find(rule.collective) : job.covers.end();
      return cover != job.covers.end() && overlaps(cover->second, rule.range);
    };
    std::ptrdiff_t& last = last_of_shape_.try_emplace({rule.shape.domains, rule.shape.ranks}, -1).first->second;
    if (last < 0 || std::any_of(jobs_.begin() + last + 1, jobs_.end(), holds_its_calls)) {
      last = std::ssize(jobs_);
      jobs_.push_back({rule.shape});
    }
    return jobs_[last];
  }

  std::vector<Job> jobs_;
  std::map<std::pair<int, int>, std::ptrdiff_t> last_of_shape_;
};

class CsvReader {
 public:
  explicit CsvReader(std::string path) : path_(std::move(path)) {}

  ReadTable read() && {
    std::istringstream lines(read_text_file(path_, max_table_bytes));
    for (std::string line; std::getline(lines, line); ++line_) {
      blaming(fmt::format("{}:{}", path_, line_), [&] { read_row(line.substr(0, line.find('#'))); });
    }
    std::vector<std::string> notes;
    for (const auto& [what, lines_noted] : noted_) {
      const std::size_t more = lines_noted.size() - 1;
      notes.push_back(fmt::format("{}:{}{}: {}", path_, lines_noted.front(),
                                  more > 0 ? fmt::format(" and {} more", more) : "", what));
    }
    ReadTable read{{}, std::move(notes)};
    read.table.library = Library::nccl;
    read.table.jobs = jobs_.tuned_jobs();
    return read;
  }

 private:
  void read_row(const std::string& row) {
    const Cells cells = cells_of(row);
    if (cells.empty()) return;
    const bool may_be_heading = rules_ == 0 && !begins_rule(row);
    if (may_be_heading && cells.size() <= 2)
      return note("skipped as a title, since a rule has 8 to 10 cells between commas");
    if (may_be_heading && is_header(cells)) return expect_usual_order(cells);
    if (separator_of(row) != ',') note("read here, but NVIDIA's example plugin needs commas between the cells");
    read_rule(cells);
  }

  void read_rule(const Cells& cells) {
    if (++rules_ > max_csv_rules) throw InputError("the file is past the limit of {} rules", max_csv_rules);
    const CsvRule rule = parse_rule(cells);
    // A table does not tell calls apart by these two, so it takes what holds for a lone call on ordinary buffers.
    if (rule.pipelined.value_or(1) != 1) return note("left out, since it is only for calls in large groups (pipeOps)");
    if (rule.registered == 1) return note("left out, since it is only for registered buffers (regBuff)");
    if (rule.pipelined || rule.registered) note("applied to all calls, whatever their pipeOps and regBuff");
    if (cells[5] == "-1") note("channels -1 is left to NCCL here, but NVIDIA's example plugin runs it on one channel");

    if (jobs_.add(rule)) note("left out at the sizes that an earlier rule covers");
  }

  void note(std::string_view what) { noted_[what].push_back(line_); }

  std::string path_;
  RuleJobs jobs_;
  std::map<std::string_view, std::vector<int>> noted_;
  int line_ = 1;
  int rules_ = 0;
};

std::string row_text(const Table& table, const Shape& shape, Collective collective, const Range& range) {
  const auto or_any = [](int count) { return count > 0 ? count : -1; };
  std::string name(name_of(collective));
  std::erase(name, '_');
  return fmt::format("{},{},{},{},{},{},{},{}\n", name, range.from, range.to,
                     nccl_algorithms.at(nccl_algorithm_id(range.choice.algorithm)), name_of(range.choice.protocol),
                     range.choice.channels, or_any(nccl_nodes(shape, table.system)), or_any(shape.ranks));
}

}  // namespace

ReadTable read_csv_table(const std::string& path) {
  return CsvReader(path).read();
}

// The example plugin reads 255 characters at a time, so it would take the rest of a longer comment for a rule.
std::string csv_text(const Table& table) {
  if (table.library == Library::tutti) {
    throw InputError("the CSV form is for NCCL and RCCL, and this table is for Tutti; use a .yaml file");
  }
  std::string rows;
  bool has_chunks = false;
  bool has_others = false;
  for (const TunedJob& job : table.jobs) {
    for (const Section& section : job.sections) {
      if (!nccl_tunes(section.collective)) {
        has_others = true;
        continue;
      }
      for (const Range& range : section.ranges) {
        rows += row_text(table, job.shape, section.collective, range);
        has_chunks = has_chunks || range.choice.chunk > 0;
      }
    }
  }
  if (!table.has_ranges()) {
    rows =
        "# All is left to the library. A file needs a rule, and this one matches no "
        "call.\nallreduce,0,0,ring,simple,0,1,1\n";
  }
  if (rows.empty()) throw InputError("NCCL asks a tuner about none of this table's collectives");

  std::string text =
      "# Rules for NVIDIA's example tuner (NCCL_TUNER_CONFIG_FILE) or for Tutti's (TUTTI_TUNING_FILE).\n"
      "# Channels 0 leaves their number to NCCL. Do not write -1: the example plugin then uses one channel.\n"
      "# WARNING: the example plugin also uses ONE channel for every call that no usable rule matches, such as one of\n"
      "# another size, collective or number of ranks. Tutti's plugin leaves those calls alone.\n";
  if (has_chunks) text += "# Left out: the table's chunk sizes, which this form cannot express.\n";
  if (has_others) text += "# Left out: the collectives that NCCL does not ask a tuner about.\n";
  return fmt::format("{}# {}\n{}", text, csv_columns, rows);
}

}  // namespace tutti::tuning
