#include "sim/tuning/timings.hpp"

#include "algorithms/vendors/choosers.hpp"
#include "models/error.hpp"
#include "models/hash.hpp"
#include "sim/simulation.hpp"

namespace tutti::tuning {
namespace {

std::uint64_t identity_of(const Job& job) {
  const Slicing& slicing = job.slicing;
  const Style& style = job.style;
  return hash_of(std::bit_cast<std::uintptr_t>(job.graph), job.protocol, slicing.total_bytes, slicing.slices,
                 slicing.channels, style.pieces, style.kernel, style.phases, style.direct_steps);
}

}  // namespace

Timings::Timings(const Fabric& fabric, Library library, const Call& call, const Constraints& constraints, bool direct)
    : fabric_(fabric), call_(call), chooser_(make_chooser(library, fabric, call, constraints, direct)) {}

Job Timings::job(const Choice& choice, Bytes size, Detail detail) const {
  return chooser_->job(chooser_->plan(choice, count_bytes(size)), detail);
}

Seconds Timings::estimate(const Choice& choice, Bytes size) const {
  try {
    return tutti::estimate(job(choice, size, Detail::rough));
  } catch (const InputError&) {  // It has too many ranks or slices.
    return for_ever;
  }
}

void Timings::simulate(const std::vector<Entry>& entries) {
  std::vector<std::pair<Entry, std::uint64_t>> waiting;
  std::vector<Job> jobs;
  std::vector<std::function<Numbers()>> work;
  for (const Entry& entry : entries) {
    if (!times_.try_emplace(entry, for_ever).second) continue;
    try {
      const Job run = job(entry.first, entry.second, Detail::folded);
      waiting.emplace_back(entry, identity_of(run));
      if (!runs_.try_emplace(identity_of(run), for_ever).second) continue;
      work.push_back(simulation_of(run));
      jobs.push_back(run);
    } catch (const InputError&) {  // Likewise.
    }
  }
  const std::vector<Numbers> results = run_isolated(work);
  for (std::size_t i = 0; i < jobs.size(); ++i) runs_[identity_of(jobs[i])] = outcome_of(jobs[i], results[i]).time;
  for (const auto& [entry, identity] : waiting) times_[entry] = runs_[identity];
}

}  // namespace tutti::tuning
