#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "validation/doctor/checks.hpp"
#include "validation/doctor/warnings.hpp"
#include "validation/doctor/wording.hpp"

namespace tutti::doctor {
namespace {

std::vector<int> ranks_starting(const Communicator& communicator) {
  std::vector<int> ranks;
  for (const auto& [rank, member] : communicator.members) {
    if (member.life == Life::starting) ranks.push_back(rank);
  }
  return ranks;
}

std::optional<Finding> unfinished_init(const Communicator& communicator) {
  const std::vector<int> starting = ranks_starting(communicator);
  if (starting.empty()) return std::nullopt;
  const std::vector<int> absent = communicator.absent_ranks();
  if (!absent.empty() && starting.size() == communicator.members.size()) {
    return Finding{FailureClass::init,
                   "missing_rank",
                   sentence(fmt::format("{} began the init of {} and never finished; there is no sign of {}",
                                        ranks_text(starting), communicator.name, ranks_text(absent))),
                   "If no log is missing, see whether the launcher started it, and whether it got as far as init with "
                   "the same id and size.",
                   absent,
                   &communicator};
  }
  return Finding{
      FailureClass::init,
      "unfinished_init",
      sentence(fmt::format("{} began the init of {} and never finished", who_text(communicator, starting),
                           communicator.name)),
      "Read the last lines of its log, and check that NCCL_SOCKET_IFNAME names an interface that all hosts reach.",
      starting,
      &communicator};
}

std::optional<Finding> shared_gpu(const Communicator& communicator) {
  std::map<std::pair<std::string, std::string>, std::vector<int>> users;
  for (const auto& [rank, member] : communicator.members) {
    if (!member.bus_id.empty()) users[{member.process->host, member.bus_id}].push_back(rank);
  }
  for (const auto& [gpu, ranks] : users) {
    if (ranks.size() < 2) continue;
    return Finding{FailureClass::init,
                   "duplicate_gpu",
                   sentence(fmt::format("{} of {} share one GPU: bus id {} on {}", ranks_text(ranks), communicator.name,
                                        gpu.second, gpu.first)),
                   rule_of_kind("duplicate_gpu").advice,
                   ranks,
                   &communicator};
  }
  return std::nullopt;
}

std::optional<Finding> mixed_versions(const std::set<const Process*>& processes) {
  std::map<std::string, std::set<std::string>> users;
  for (const Process* process : processes) {
    if (process->version.empty()) continue;
    users[process->version].insert(process->host.empty() ? fmt::format("rank {}", process->pid)
                                                         : fmt::format("{}:{}", process->host, process->pid));
  }
  if (users.size() < 2) return std::nullopt;
  std::string summary = "Ranks run different versions";
  for (const char* separator = ":"; const auto& [version, places] : users) {
    summary += fmt::format("{} {} on {}", std::exchange(separator, ";"), version, some_of(places));
  }
  return Finding{FailureClass::init, "mixed_versions", sentence(summary), rule_of_kind("mixed_versions").advice};
}

/// Files may be of several jobs. So versions are compared within a communicator, and among those that got none.
std::optional<Finding> mixed_versions(const Evidence& evidence) {
  std::set<const Process*> unjoined;
  for (const auto& [key, process] : evidence.processes) unjoined.insert(&process);
  for (const auto& [name, communicator] : evidence.communicators) {
    std::set<const Process*> processes;
    for (const auto& [rank, member] : communicator.members) {
      processes.insert(member.process);
      if (member.life != Life::starting) unjoined.erase(member.process);
    }
    if (std::optional<Finding> finding = mixed_versions(processes)) return finding;
  }
  return mixed_versions(unjoined);
}

/// Within one host the network carries no data, whichever it is.
std::optional<Finding> socket_fallback(const Communicator& communicator) {
  std::vector<int> ranks;
  for (const auto& [rank, member] : communicator.members) {
    if (member.process->uses_sockets && !member.process->chose_sockets) ranks.push_back(rank);
  }
  if (ranks.empty() || !communicator.spans_hosts()) return std::nullopt;
  return Finding{FailureClass::slowness,
                 "socket_fallback",
                 sentence(fmt::format("{} of {} fell back on TCP sockets between hosts", who_text(communicator, ranks),
                                      communicator.name)),
                 "If the hosts have RDMA, check ibv_devinfo, /dev/infiniband in the container, NCCL_IB_HCA and the "
                 "network plugin.",
                 ranks,
                 &communicator};
}

}  // namespace

void check_setup(const Evidence& evidence, Diagnosis& diagnosis) {
  // A job's communicators share their faults, so one finding of each kind will do.
  const auto report = [&](const std::optional<Finding>& finding) {
    if (finding && !diagnosis.has(finding->kind)) diagnosis.findings.push_back(*finding);
  };
  report(mixed_versions(evidence));
  const bool is_refused = std::ranges::any_of(evidence.warnings, [](const Warning& warning) {
    return rule_for(warning.text) == &rule_of_kind("duplicate_gpu");
  });
  std::optional<Finding> allowed_sharing;
  for (const auto& [name, communicator] : evidence.communicators) {
    const bool is_up = ranks_starting(communicator).empty();
    if (is_up && !allowed_sharing) allowed_sharing = shared_gpu(communicator);
    if (!is_up && (is_refused || (communicator.absent_ranks().empty() && !allowed_sharing)))
      report(shared_gpu(communicator));
    if (!diagnosis.has("duplicate_gpu") && !diagnosis.has("mixed_versions")) report(unfinished_init(communicator));
    report(socket_fallback(communicator));
  }
  if (allowed_sharing) diagnosis.notes.push_back(allowed_sharing->summary);
}

}  // namespace tutti::doctor
