#include "cli/doctor/checkup_report.hpp"

#include "cli/report.hpp"
#include "validation/checkup/wording.hpp"

namespace tutti::cli {
namespace {

std::string_view name_of_status(checkup::Status status) {
  return std::array{"ok", "note", "problem"}.at(static_cast<std::size_t>(status));
}

void print_check_line(std::FILE* stream, const checkup::Check& check, const std::string& place = "") {
  const auto line = [](std::string_view status, std::string_view topic, const std::string& text) {
    return fmt::format("{:<9}{:<15}{}\n", status, topic, printable(text));
  };
  std::string lines = line(name_of_status(check.status), check.topic, place + check.text);
  if (!check.advice.empty()) lines += line("", "", check.advice);
  fmt::print(stream, "{}", lines);
}

/// Hosts with the same problem share a line.
void print_host_problems(std::FILE* stream, std::span<const checkup::HostChecks> hosts) {
  std::map<std::pair<std::string, std::string>, std::pair<checkup::Check, std::vector<std::string>>> problems;
  for (const auto& [host, checks] : hosts) {
    for (const checkup::Check& check : checks) {
      if (check.status != checkup::Status::problem) continue;
      auto& [problem, names] = problems[{check.topic, check.text}];
      problem = check;
      names.push_back(host);
    }
  }
  for (const auto& entry : problems) {
    print_check_line(stream, entry.second.first, fmt::format("on {}: ", checkup::listed(entry.second.second)));
  }
}

void print_checkup_table(const checkup::Report& report) {
  fmt::print("# {}\n", printable(report.hosts.front().host));
  for (const checkup::Check& check : report.hosts.front().checks) print_check_line(stdout, check);
  if (!report.job.empty()) fmt::print("# the job\n");
  print_host_problems(stdout, std::span(report.hosts).subspan(1));
  for (const checkup::Check& check : report.job) print_check_line(stdout, check);
}

Json check_records(const std::vector<checkup::Check>& checks) {
  Json records = Json::array();
  for (const checkup::Check& check : checks) {
    records.push_back({{"check", check.topic},
                       {"status", name_of_status(check.status)},
                       {"text", check.text},
                       {"advice", check.advice}});
  }
  return records;
}

Json path_record(const checkup::Path& path, checkup::Verdict verdict, Bytes size) {
  const auto speed = [&](const checkup::Timing& timing) -> Json {
    return {{"latency_us", Microseconds(timing.latency).count()}, {"GBps", gigabytes_per_second(size, timing)}};
  };
  return {
      {"ranks", {path.pair.low, path.pair.high}},
      {"kind", path.forecast.kind},
      {"verdict", std::array{"fine", "slow", "noisy", "unconfirmed", "corrupt"}.at(static_cast<std::size_t>(verdict))},
      {"bytes", size},
      {"measured", speed(path.best())},
      {"in_round", speed(path.in_round)},
      {"predicted", path.forecast.timing ? speed(*path.forecast.timing) : Json()},
      {"runs_alone", path.alone.size()},
      {"wrong", path.wrong}};
}

Json checkup_document(const checkup::Report& report) {
  Json hosts = Json::array();
  for (const auto& [host, checks] : report.hosts) {
    hosts.push_back({{"host", host}, {"ranks", Json::array()}, {"checks", check_records(checks)}});
  }
  for (std::size_t rank = 0; rank < report.sites.ranks.size(); ++rank) {
    hosts[report.sites.ranks[rank].host]["ranks"].push_back(rank);
  }
  Json paths = Json::array();
  for (std::size_t index = 0; index < report.paths.size(); ++index) {
    paths.push_back(path_record(report.paths[index], report.verdicts[index], report.size));
  }
  return {{"schema", 1},
          {"healthy", !report.has_problem()},
          {"hosts", hosts},
          {"job", check_records(report.job)},
          {"paths", paths}};
}

}  // namespace

void print_checkup(const checkup::Report& report, Format format) {
  format == Format::json ? print_json(checkup_document(report)) : print_checkup_table(report);
}

void print_problems_to_stderr(const checkup::Report& report) {
  print_host_problems(stderr, report.hosts);
  for (const checkup::Check& check : report.job) print_check_line(stderr, check);
}

}  // namespace tutti::cli
