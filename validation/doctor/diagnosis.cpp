#include "validation/doctor/diagnosis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "validation/doctor/checks.hpp"
#include "validation/doctor/wording.hpp"

namespace tutti::doctor {
namespace {

void note_gaps(const Evidence& evidence, Diagnosis& diagnosis) {
  std::set<std::string> incomplete;
  std::set<std::string> silent;
  bool has_calls = false;
  bool has_open_log = false;
  for (const auto& [name, communicator] : evidence.communicators) {
    if (!communicator.absent_ranks().empty()) incomplete.insert(communicator.name);
    for (const auto& [rank, member] : communicator.members) {
      const bool has_own = member.made > 0 || !member.transfers.empty();
      has_calls |= has_own || member.source == Source::flight_record;
      has_open_log |= has_own && member.source == Source::log && member.life != Life::destroyed;
      if (member.life == Life::silent) silent.insert(who_text(communicator, {rank}));
    }
  }
  if (!incomplete.empty()) {
    diagnosis.gaps.push_back(
        fmt::format("Some ranks of {} left no record: give the files of every rank.", some_of(incomplete)));
  }
  if (!silent.empty())
    diagnosis.gaps.push_back(fmt::format("No answer came from {}: stopped, or cut off.", some_of(silent)));
  if (!has_calls && !(evidence.processes.empty() && evidence.warnings.empty())) {
    diagnosis.gaps.emplace_back(
        "No calls are recorded, so ranks cannot be lined up: set NCCL_DEBUG=INFO and NCCL_DEBUG_SUBSYS=INIT,COLL, or "
        "TORCH_FR_BUFFER_SIZE=2000 for PyTorch's dumps.");
  }
  if (has_open_log && diagnosis.findings.empty()) {
    diagnosis.notes.emplace_back(
        "Logs show that calls were made, not that they ended. If the job hung, check GPUs and links: dmesg on each "
        "host, and `tutti doctor` under the launcher.");
  }
}

}  // namespace

std::string_view label_of(FailureClass failure) {
  constexpr std::array labels = {"data mismatch", "API error", "init", "asynchronous error", "hang", "slowness"};
  return labels.at(static_cast<int>(failure));
}

bool Diagnosis::has(std::string_view kind) const {
  return std::ranges::any_of(findings, [&](const Finding& finding) { return finding.kind == kind; });
}

bool Diagnosis::explains(const Communicator& communicator) const {
  return std::ranges::any_of(findings, [&](const Finding& finding) {
    return finding.communicator == &communicator &&
           (finding.failure == FailureClass::data_mismatch || finding.failure == FailureClass::asynchronous_error);
  });
}

Diagnosis diagnose(Evidence& evidence) {
  const Workers workers = identify_workers(evidence);
  replay_logs(evidence, workers);

  Diagnosis diagnosis{.gaps = evidence.gaps, .notes = evidence.notes};
  for (const auto& [name, communicator] : evidence.communicators) find_mismatch(communicator, diagnosis);
  check_setup(evidence, diagnosis);
  find_errors(evidence, diagnosis);
  find_hangs(evidence, workers, diagnosis);
  for (const auto& [name, communicator] : evidence.communicators) {
    if (!diagnosis.explains(communicator)) find_stragglers(communicator, diagnosis);
    std::ranges::move(states_of(communicator), std::back_inserter(diagnosis.states));
  }
  // PyTorch's timeout says only that something hung.
  std::ranges::stable_sort(diagnosis.findings, {}, [](const Finding& finding) {
    return std::pair(finding.failure, finding.kind == "timeout");
  });
  note_gaps(evidence, diagnosis);
  return diagnosis;
}

}  // namespace tutti::doctor
