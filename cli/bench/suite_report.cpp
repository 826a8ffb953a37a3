#include "cli/bench/suite_report.hpp"

#include <fmt/core.h>

#include <cmath>

#include "cli/report.hpp"
#include "models/names.hpp"

namespace tutti::cli {
namespace {

Json cell_record(std::string_view suite, const Cell& cell) {
  const auto microseconds = [](Seconds time) { return Json(Microseconds(time).count()); };
  Json record = {{"suite", suite},
                 {"case", cell.variant},
                 {"collective", cell.call ? name_of(cell.call->collective) : "none"},
                 {"ranks", cell.ranks},
                 {"dtype", cell.call ? name_of(cell.call->type) : "none"},
                 {"mode", cell.graph ? "graph" : "plain"},
                 {"bytes", cell.size},
                 {"count", cell.call ? cell.call->count : 0},
                 {"time_us", microseconds(cell.tutti.time)},
                 {"peer_us", cell.peer ? microseconds(cell.peer->time) : Json()},
                 {"ratio", cell.peer ? Json(*cell.ratio()) : Json()},
                 {"aligned_us", cell.aligned ? microseconds(*cell.aligned) : Json()},
                 {"wrong", cell.tutti.wrong},
                 {"peer_wrong", cell.peer ? Json(cell.peer->wrong) : Json()}};
  record.update(choice_record(cell.choice));
  return record;
}

std::vector<Column> cell_columns() {
  return {{"/suite", "suite", "", 7},
          {"/case", "case", "", 12},
          {"/collective", "collective", "", 14},
          {"/ranks", "ranks", "", 5},
          {"/dtype", "type"},
          {"/mode", "mode", "", 5},
          {"/bytes", "size", "(B)", 10},
          {"/time_us", "tutti", "(us)", 10},
          {"/peer_us", "peer", "(us)", 10},
          {"/ratio", "ratio", "", 6},
          {"/aligned_us", "aligned", "(us)"},
          {"/wrong", "#wrong", "", 6}};
}

class SuitePrinter {
 public:
  explicit SuitePrinter(Format format) : format_(format) {}

  void start(const Team& team, const CollectiveLibrary& peer) {
    const std::string device = team.device(team.first_rank()).name();
    document_ = {{"schema", 1},
                 {"device", device},
                 {"peer", peer.path()},
                 {"peer_version", peer.version()},
                 {"results", Json::array()},
                 {"summary", Json::array()}};
    if (format_ != Format::table) return;
    table_.emplace(std::vector{fmt::format("Tutti against {}, version {}, on {}", peer.path(), peer.version(), device),
                               std::string("A ratio above 1 means that Tutti is faster. Means are geometric")},
                   std::vector{cell_columns(), choice_columns("")});
  }

  void print(std::string_view suite, const Cell& cell) {
    Json record = cell_record(suite, cell);
    if (format_ == Format::csv) print_csv(Json::array({record}), document_["results"].empty());
    document_["results"].push_back(record);
    for (Json& value : record) {
      if (value.is_null()) value = "-";
    }
    if (table_) table_->print(record);
    std::fflush(stdout);
  }

  void print(std::string_view suite, const Figure& figure) {
    Json record = {{"suite", suite}, {"about", figure.about}};
    std::string line = fmt::format("# {}: {:<44}", suite, printable(figure.about));
    for (const auto& [name, value] : figure.values) {
      record[name] = value;
      line += fmt::format("  {} {:.{}f}", name, value, value == std::round(value) ? 0 : 2);
    }
    document_["summary"].push_back(record);
    if (format_ != Format::json) fmt::print(table_ ? stdout : stderr, "{}\n", line);
  }

  void end() const {
    if (format_ == Format::json) print_json(document_);
    flush_output();
  }

 private:
  Format format_;
  std::optional<Table> table_;
  Json document_;
};

}  // namespace

ExitStatus report_suites(const SuitePlan& plan, Format format) {
  std::optional<SuitePrinter> printer;
  if (!plan.launch || plan.launch->rank == 0) printer.emplace(format);
  std::uint64_t wrong = 0;
  std::uint64_t peer_wrong = 0;
  const auto on_start = [&](const Team& team, const CollectiveLibrary& peer) {
    if (printer) printer->start(team, peer);
  };
  const auto on_cell = [&](std::string_view suite, const Cell& cell) {
    wrong += cell.tutti.wrong;
    if (cell.peer) peer_wrong += cell.peer->wrong;
    if (printer) printer->print(suite, cell);
  };
  const auto on_figure = [&](std::string_view suite, const Figure& figure) {
    if (printer) printer->print(suite, figure);
  };
  const auto on_end = [&] {
    if (!printer) return;
    printer->end();
    if (wrong + peer_wrong == 0) return;
    fmt::print(stderr, "tutti: {} of Tutti's elements were wrong, and {} of the peer's\n", wrong, peer_wrong);
  };
  run_suites(plan, {on_start, on_cell, on_figure, on_end});
  return wrong + peer_wrong == 0 ? fine : finding;
}

}  // namespace tutti::cli
