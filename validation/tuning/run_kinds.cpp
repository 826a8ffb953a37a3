#include "validation/tuning/run_kinds.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "models/names.hpp"

namespace tutti::tuning {
namespace {

/// One respect in which runs differ, in words. Empty where it does not apply to the run.
using Trait = std::string (*)(const Measurement&);

constexpr std::array<Trait, 6> run_traits = {
    [](const Measurement& run) { return fmt::format("runs of {}", name_of(run.call.type)); },
    [](const Measurement& run) { return std::string(run.graph ? "graph replays" : "plain calls"); },
    [](const Measurement& run) { return std::string(run.direct ? "direct calls" : "staged calls"); },
    [](const Measurement& run) {
      return std::string(run.shares_gpus ? "runs on one device" : "runs on separate GPUs");
    },
    [](const Measurement& run) {
      return reduces(run.call.collective) ? fmt::format("runs with {}", name_of(run.call.op)) : "";
    },
    [](const Measurement& run) {
      return has_root(run.call.collective) ? fmt::format("runs with root {}", run.call.root) : "";
    }};

/// `wanted` may be empty.
void keep_alike(std::vector<Measurement>& runs, Trait trait, const std::string& wanted, std::set<std::string>& notes) {
  std::map<std::string, int> counts;
  for (const Measurement& run : runs) ++counts[trait(run)];
  counts.erase("");
  if (counts.empty()) return;
  const auto commonest = std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
  const std::string kept = counts.contains(wanted) ? wanted : commonest->first;
  if (!wanted.empty() && kept != wanted)
    notes.insert(fmt::format("the table is for {}, and is judged by {}", wanted, kept));
  counts.erase(kept);
  for (const auto& [other, count] : counts) {
    notes.insert(
        fmt::format("left out: {}, since {} {}", other, kept == wanted ? "the table is for" : "most are", kept));
  }
  std::erase_if(runs, [&](const Measurement& run) { return counts.contains(trait(run)); });
}

}  // namespace

void keep_one_kind(std::vector<Measurement>& runs, Table& table, bool has_calls, std::set<std::string>& notes) {
  // A reduce has both an operator and a root.
  const Measurement wanted{.shares_gpus = table.system.shares_device,
                           .call = table.call_of(Collective::reduce),
                           .graph = table.graph,
                           .direct = table.direct};
  for (const Trait trait : run_traits) keep_alike(runs, trait, has_calls ? trait(wanted) : "", notes);
  for (const Measurement& run : runs) {
    table.type = run.call.type;
    table.graph = run.graph;
    if (reduces(run.call.collective)) table.op = run.call.op;
    if (has_root(run.call.collective)) table.root = run.call.root;
  }
}

}  // namespace tutti::tuning
