#include <fmt/core.h>

#include <algorithm>

#include "validation/doctor/checks.hpp"
#include "validation/doctor/stalls.hpp"
#include "validation/doctor/wording.hpp"

namespace tutti::doctor {
namespace {

struct AbsenceWords {
  const char* kind;
  const char* state;
  const char* advice;
};

AbsenceWords words_for(Absence absence) {
  switch (absence) {
    case Absence::gone:
      return {"missing_rank", "left or died",
              "Read the end of its output, and its host's kernel log for an OOM kill or a GPU fault."};
    case Absence::silent:
      return {"missing_rank", "did not answer",
              "See whether its process is stopped (state T in ps, or a debugger), or its host is cut off."};
    case Absence::never_called:
      return {"missing_rank", "never made that call",
              "See what it does instead (py-spy dump, gdb -p, the end of its output): it failed, took another branch, "
              "or is only slow."};
    case Absence::queued:
      return {
          "queued_call", "made that call, but it is not running",
          "See what runs before it on that GPU: a long kernel, a wait for an event, or kernels that leave it no room."};
    case Absence::unrecorded:
      break;
  }
  return {"unrecorded_rank", "left no record",
          "Add the missing files. A rank that wrote none may have died first: read the end of its output."};
}

std::string waiting_text(const Stall& stall) {
  return fmt::format("{} {}{} in {} of {}", ranks_text(stall.waiters), stall.waiters.size() == 1 ? "waits" : "wait",
                     stall.seconds ? fmt::format(" for {:.0f} s", *stall.seconds) : "", call_text(stall.call),
                     stall.communicator->name);
}

Finding hang_in(const Stall& stall, std::string kind, const std::string& summary, std::string advice,
                std::vector<int> ranks) {
  return {FailureClass::hang,
          std::move(kind),
          sentence(summary),
          std::move(advice),
          std::move(ranks),
          stall.communicator,
          stall.call.is_transfer() ? std::nullopt : std::optional(stall.call.index)};
}

class HangFinder {
 public:
  HangFinder(std::vector<Stall> stalls, const Workers& workers, Diagnosis& diagnosis)
      : stalls_(std::move(stalls)), workers_(workers), diagnosis_(diagnosis) {
    for (const Stall& stall : stalls_)
      is_open_.push_back(!stall.waiters.empty() && !diagnosis.explains(*stall.communicator));
  }

  void find() {
    const std::size_t known = diagnosis_.findings.size();
    report_cycles();
    for (const Absence absence : {Absence::gone, Absence::silent, Absence::never_called, Absence::queued}) {
      report_absent(absence);
    }
    if (diagnosis_.findings.size() > known) return;
    report_absent(Absence::unrecorded);
    report_stuck();
  }

 private:
  /// The open stalls. One that also waits for waiting ranks is further from the cause than theirs.
  [[nodiscard]] std::vector<std::size_t> nearest_first() const {
    std::vector<std::size_t> indexes;
    for (const bool is_further : {false, true}) {
      for (std::size_t index = 0; index < stalls_.size(); ++index) {
        const auto waits_in_turn = [](const Blocker& one) { return one.stall.has_value(); };
        if (is_open_[index] && std::ranges::any_of(stalls_[index].blockers, waits_in_turn) == is_further)
          indexes.push_back(index);
      }
    }
    return indexes;
  }

  /// Ranks that hold others up and wait for nobody. Each is named once, however many wait for it.
  void report_absent(Absence absence) {
    for (const std::size_t index : nearest_first()) {
      const Stall& stall = stalls_[index];
      std::vector<int> ranks;
      const Member* first = nullptr;
      for (const Blocker& blocker : stall.blockers) {
        if (blocker.absence != absence || blocker.stall) continue;
        if (blocker.member != nullptr && !named_.insert(workers_.at(blocker.member)).second) continue;
        if (ranks.empty()) first = blocker.member;
        ranks.push_back(blocker.rank);
      }
      if (ranks.empty()) continue;
      const AbsenceWords words = words_for(absence);
      const std::string who = who_text(*stall.communicator, ranks);
      const bool lacks_other_end = absence == Absence::never_called && stall.call.is_transfer();
      Finding finding = hang_in(stall, words.kind,
                                fmt::format("{}; {} {}", waiting_text(stall), who,
                                            lacks_other_end ? "never made its side of it" : words.state),
                                words.advice, ranks);
      if (absence == Absence::never_called && !first->collectives.empty()) {
        finding.details.push_back(fmt::format("The last collective of rank {} there is {}.", first->rank,
                                              call_text(first->collectives.back())));
      }
      if (first != nullptr && first->source == Source::log) {
        finding.details.emplace_back("A log that was copied before the job stopped looks the same.");
      }
      diagnosis_.findings.push_back(finding);
    }
  }

  void report_stuck() {
    std::set<const Communicator*> reported;
    for (std::size_t index = 0; index < stalls_.size(); ++index) {
      const Stall& stall = stalls_[index];
      if (!is_open_[index] || !stall.blockers.empty() || !reported.insert(stall.communicator).second) continue;
      diagnosis_.findings.push_back(
          hang_in(stall, "stuck_call",
                  fmt::format("{}, although every rank that {} has made it", waiting_text(stall),
                              stall.communicator->size > 0 ? "it needs" : "is known to be in it"),
                  "The calls agree as far as they are recorded, so check GPUs and links: "
                  "dmesg on each host, and `tutti doctor` "
                  "under the launcher.",
                  stall.waiters));
    }
  }

  /// A step of a search: a stall, and how many of its blockers have been followed.
  using Path = std::vector<std::pair<std::size_t, std::size_t>>;

  void report_cycles() {
    enum class Visit : std::uint8_t { not_yet, on_path, done };
    std::vector<Visit> visits(stalls_.size());
    for (std::size_t start = 0; start < stalls_.size(); ++start) {
      if (!is_open_[start] || visits[start] != Visit::not_yet) continue;
      visits[start] = Visit::on_path;
      for (Path path = {{start, 0}}; !path.empty();) {
        auto& [stall, followed] = path.back();
        if (followed == stalls_[stall].blockers.size()) {
          visits[stall] = Visit::done;
          path.pop_back();
          continue;
        }
        const std::optional<std::size_t> next = stalls_[stall].blockers[followed++].stall;
        if (!next || *next == stall || !is_open_[*next] || visits[*next] == Visit::done) continue;
        if (visits[*next] == Visit::on_path) {
          return report_cycle({std::ranges::find(path, *next, &Path::value_type::first), path.end()});
        }
        visits[*next] = Visit::on_path;
        path.emplace_back(*next, 0);
      }
    }
  }

  void report_cycle(const Path& cycle) {
    std::set<std::string> names;
    std::vector<std::string> steps;
    const Stall* smallest = nullptr;
    for (const auto& [index, followed] : cycle) {
      const Stall& stall = stalls_[index];
      const Blocker& lead = stall.blockers[followed - 1];
      std::vector<int> ranks;
      for (const Blocker& blocker : stall.blockers) {
        if (blocker.stall == lead.stall) ranks.push_back(blocker.rank);
      }
      names.insert(stall.communicator->name);
      steps.push_back(sentence(
          fmt::format("{}; {} {}", waiting_text(stall), who_text(*stall.communicator, ranks),
                      lead.absence == Absence::queued ? "queued it behind another call" : "did not get that far")));
      if (smallest == nullptr || stall.waiters.size() < smallest->waiters.size()) smallest = &stall;
    }
    Finding finding =
        hang_in(*smallest, "wait_cycle", "ranks wait for each other in a cycle, in " + some_of(names),
                "Make these calls in the same order on every rank, or put them in one group.", smallest->waiters);
    finding.details = std::move(steps);
    diagnosis_.findings.push_back(finding);
  }

  std::vector<Stall> stalls_;
  const Workers& workers_;
  Diagnosis& diagnosis_;
  std::vector<bool> is_open_;
  std::set<int> named_;
};

}  // namespace

void find_hangs(const Evidence& evidence, const Workers& workers, Diagnosis& diagnosis) {
  HangFinder(find_stalls(evidence, workers), workers, diagnosis).find();
}

}  // namespace tutti::doctor
