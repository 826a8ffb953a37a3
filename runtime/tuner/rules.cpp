#include "runtime/tuner/rules.hpp"

#include "models/error.hpp"

namespace tutti::tuner {
namespace {

void expect_fit(const tuning::Table& table, const Job& job) {
  if (table.library == Library::tutti) {
    throw InputError("the table is for Tutti's own library; make one with 'tutti tune --library nccl'");
  }
  const tuning::System& system = table.system;
  const auto room = std::int64_t{system.gpus_per_node} * system.nodes_per_domain;
  if (!system.shares_device && room > 0 && job.largest_domain > room) {
    throw InputError("the table is for NVLink domains of at most {} GPUs, but this job has {} ranks in one", room,
                     job.largest_domain);
  }
}

std::vector<Rule> rules_of(const tuning::Section& section) {
  std::vector<Rule> rules;
  for (const tuning::Range& range : section.ranges) {
    rules.push_back({range.from, range.to, Choice::of(range.choice),
                     fmt::format("{} from {} to {}: {}", name_of(section.collective), format_size(range.from),
                                 format_size(range.to), range.choice.text())});
  }
  return rules;
}

}  // namespace

Rules::Rules(const tuning::Table& table, const Job& job) {
  expect_fit(table, job);
  for (const tuning::TunedJob& tuned : table.jobs) {
    const tuning::Shape shape{.ranks = tuned.shape.ranks, .domains = tuning::nccl_nodes(tuned.shape, table.system)};
    if (!shape.admits({.ranks = job.ranks, .domains = job.nodes})) continue;
    for (std::size_t collective = 0; collective < sections_.size(); ++collective) {
      if (const tuning::Section* section = tuned.section_of(tuning::nccl_collectives[collective])) {
        count_ += sections_[collective].emplace_back(rules_of(*section)).size();
      }
    }
  }
}

const Rule* Rules::find(std::size_t collective, Bytes size) const {
  for (const Section& section : sections_[collective]) {
    const auto rule = std::ranges::lower_bound(section, size, {}, &Rule::to);
    if (rule != section.end() && rule->from <= size) return &*rule;
  }
  return nullptr;
}

}  // namespace tutti::tuner
