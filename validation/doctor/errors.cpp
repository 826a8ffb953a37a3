#include <fmt/core.h>

#include "models/placement.hpp"
#include "validation/doctor/checks.hpp"
#include "validation/doctor/log_syntax.hpp"
#include "validation/doctor/warnings.hpp"
#include "validation/doctor/wording.hpp"

namespace tutti::doctor {
namespace {

/// The first to fail saw the cause. Later ones may only have seen that rank leave.
void report_failure(const Communicator& communicator, Diagnosis& diagnosis) {
  const Member* first = nullptr;
  std::vector<int> failed;
  for (const auto& [rank, member] : communicator.members) {
    if (!member.failure) continue;
    failed.push_back(rank);
    if (first == nullptr || member.time < first->time) first = &member;
  }
  if (first == nullptr || diagnosis.explains(communicator)) return;
  const Failure& failure = *first->failure;
  const bool is_mismatch = failure.result == "ncclInvalidUsage";
  const WarningRule* rule = rule_for(failure.message);
  diagnosis.findings.push_back(
      {is_mismatch ? FailureClass::data_mismatch : FailureClass::asynchronous_error,
       rule != nullptr ? rule->kind : "error",
       sentence(fmt::format("{} failed with {}: {}", communicator.name, failure.result, failure.message)),
       rule != nullptr ? rule->advice : "Read the output of the rank that it names.",
       failure.blamed == unknown ? std::vector<int>{} : std::vector{failure.blamed},
       &communicator,
       std::nullopt,
       {fmt::format("Recorded by {}.", ranks_text(failed))}});
}

std::string quotation_of(const Warning& warning) {
  if (warning.process == nullptr) return warning.text;
  return fmt::format("{} logged: {}", place_text(*warning.process), warning.text);
}

bool is_in_init(const Evidence& evidence, const Process* process) {
  for (const auto& [name, communicator] : evidence.communicators) {
    for (const auto& [rank, member] : communicator.members) {
      if (member.process == process && member.life == Life::starting) return true;
    }
  }
  return false;
}

Finding finding_of(const WarningRule& rule, const std::vector<const Warning*>& warnings, const Evidence& evidence) {
  const Warning& first = *warnings.front();
  Finding finding{is_in_init(evidence, first.process) ? FailureClass::init : rule.failure, rule.kind,
                  quotation_of(first), rule.advice};
  // Tutti's sentences about a peer start with its rank.
  const std::uint64_t rank = number_after(first.text, "rank ").value_or(max_job_ranks);
  if (first.text.starts_with("rank ") && rank < max_job_ranks) finding.ranks.push_back(static_cast<int>(rank));
  constexpr std::size_t most_quoted = 3;
  std::set<std::string_view> quoted = {first.text};
  for (const Warning* warning : warnings) {
    if (quoted.size() <= most_quoted && quoted.insert(warning->text).second)
      finding.details.push_back(quotation_of(*warning));
  }
  if (warnings.size() > quoted.size())
    finding.details.push_back(fmt::format("Such lines in all: {}.", warnings.size()));
  return finding;
}

}  // namespace

void find_errors(const Evidence& evidence, Diagnosis& diagnosis) {
  for (const auto& [name, communicator] : evidence.communicators) report_failure(communicator, diagnosis);

  std::map<const WarningRule*, std::vector<const Warning*>> by_rule;
  for (const Warning& warning : evidence.warnings) by_rule[rule_for(warning.text)].push_back(&warning);
  for (const auto& [rule, warnings] : by_rule) {
    if (rule == nullptr) {
      diagnosis.notes.push_back(fmt::format("Warnings that are not known to mean a failure: {}. First, {}",
                                            warnings.size(), quotation_of(*warnings.front())));
    } else if (!diagnosis.has(rule->kind)) {
      diagnosis.findings.push_back(finding_of(*rule, warnings, evidence));
    }
  }
}

}  // namespace tutti::doctor
