#include "cli/doctor/doctor_report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/report.hpp"
#include "models/counted.hpp"
#include "validation/doctor/wording.hpp"

namespace tutti::cli {
namespace {

constexpr std::size_t most_state_rows = 60;
constexpr std::size_t most_printed_findings = 10;

Json doctor_document(const doctor::Diagnosis& diagnosis) {
  const char* verdict = !diagnosis.findings.empty() ? "finding"
                        : diagnosis.gaps.empty()    ? "fine"
                                                    : "too little evidence";
  Json findings = Json::array();
  for (const doctor::Finding& found : diagnosis.findings) {
    findings.push_back({{"class", doctor::label_of(found.failure)},
                        {"kind", found.kind},
                        {"communicator", found.communicator != nullptr ? Json(found.communicator->name) : Json()},
                        {"call", found.call ? Json(*found.call) : Json()},
                        {"ranks", found.ranks},
                        {"summary", found.summary},
                        {"details", found.details},
                        {"next", found.advice}});
  }
  Json states = Json::array();
  for (const doctor::RankStates& row : diagnosis.states) {
    states.push_back({{"communicator", row.communicator->name},
                      {"ranks", row.ranks},
                      {"place", row.place},
                      {"last_call", row.last_call ? Json(*row.last_call) : Json()},
                      {"state", row.state}});
  }
  return {{"schema", 1},
          {"verdict", verdict},
          {"findings", findings},
          {"gaps", diagnosis.gaps},
          {"notes", diagnosis.notes},
          {"states", states}};
}

TextTable states_table(const doctor::Diagnosis& diagnosis) {
  std::vector<doctor::RankStates> rows = diagnosis.states;
  std::stable_partition(rows.begin(), rows.end(), [&](const doctor::RankStates& row) {
    return std::ranges::count(diagnosis.findings, row.communicator, &doctor::Finding::communicator) > 0;
  });
  TextTable table{"Ranks", {{"of", true}, {"rank", true}, {"where", true}, {"last call"}, {"state", true}}};
  if (rows.size() > most_state_rows) {
    table.note = fmt::format("The first {} of {} rows; --format json has all", most_state_rows, rows.size());
    rows.resize(most_state_rows);
  }
  const auto or_dash = [](const std::string& text) { return text.empty() ? "-" : printable(text); };
  for (const doctor::RankStates& row : rows) {
    table.rows.push_back({{printable(row.communicator->name), doctor::list_text(row.ranks), or_dash(row.place),
                           row.last_call ? std::to_string(*row.last_call) : "-", printable(row.state)}});
  }
  return table;
}

void print_doctor_text(const doctor::Diagnosis& diagnosis) {
  if (!diagnosis.states.empty()) {
    print_table(states_table(diagnosis));
    fmt::print("\n");
  }
  for (const std::string& note : diagnosis.notes) fmt::print("Note: {}\n", printable(note));
  for (const std::string& gap : diagnosis.gaps) fmt::print("{}\n", printable(gap));
  if (diagnosis.findings.empty()) {
    if (diagnosis.gaps.empty()) fmt::print("Nothing found.\n");
    if (!diagnosis.gaps.empty() && !diagnosis.states.empty()) fmt::print("Nothing found, on too little evidence.\n");
    return;
  }
  if (!diagnosis.notes.empty() || !diagnosis.gaps.empty()) fmt::print("\n");
  const std::size_t shown = std::min(diagnosis.findings.size(), most_printed_findings);
  for (const doctor::Finding& found : std::span(diagnosis.findings).first(shown)) {
    fmt::print("[{}] {}\n", doctor::label_of(found.failure), printable(found.summary));
    for (const std::string& detail : found.details) fmt::print("  {}\n", printable(detail));
    fmt::print("  Next: {}\n\n", found.advice);
  }
  fmt::print("{}{}\n", counted(diagnosis.findings.size(), "finding"),
             shown < diagnosis.findings.size() ? "; --format json has all" : "");
}

}  // namespace

void print_diagnosis(const doctor::Diagnosis& diagnosis, Format format) {
  if (format == Format::json) return print_json(doctor_document(diagnosis));
  print_doctor_text(diagnosis);
}

}  // namespace tutti::cli
