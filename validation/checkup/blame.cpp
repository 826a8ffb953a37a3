#include "validation/checkup/blame.hpp"

#include <map>
#include <set>

#include "models/counted.hpp"
#include "validation/checkup/wording.hpp"

namespace tutti::checkup {
namespace {

/// A part is suspect if at least this share of the paths through it are bad.
constexpr double telling_share = 0.8;

/// What several paths have in common. Among parts that explain the same paths, the earlier scope is named.
struct Part {
  enum class Scope : std::uint8_t { rank_outwards, host_outwards, rank_inwards, rank, host_inwards, host, link };

  Scope scope;
  std::string name;

  bool operator<(const Part& other) const { return std::tie(scope, name) < std::tie(other.scope, other.name); }
};

std::string advice_for(Part::Scope scope) {
  switch (scope) {
    case Part::Scope::rank_outwards:
    case Part::Scope::host_outwards:
      return "Look at its NIC: the rate and errors (ibstat, ethtool), the PCIe width (lspci -vv), the cable and the "
             "switch port.";
    case Part::Scope::rank_inwards:
    case Part::Scope::rank:
      return "Look at its GPU's links and clocks (nvidia-smi nvlink -s, lspci -vv), and at what shares its GPU or its "
             "cores.";
    case Part::Scope::host_inwards:
    case Part::Scope::host:
      return "Look at its load, its clocks, PCIe ACS and the fabric manager, or leave it out of the job.";
    case Part::Scope::link:
      break;
  }
  return "Look at the rate and the errors of that link. NCCL_DEBUG=INFO logs the transport that each pair took.";
}

class Inquiry {
 public:
  Inquiry(std::span<const Path> paths, const Sites& sites, Bytes size, const Standard& standard)
      : paths_(paths),
        sites_(sites),
        size_(size),
        standard_(standard),
        families_(families_of(paths, standard)),
        family_of_(paths.size()),
        verdicts_(verdicts_on(paths, standard)) {
    for (const Family& family : families_) {
      for (const std::size_t member : family.members) family_of_[member] = &family;
    }
    for (std::size_t index = 0; index < paths.size(); ++index) {
      for (const Part& part : parts_of(paths[index])) paths_through_[part].push_back(index);
    }
  }

  [[nodiscard]] std::vector<Check> checks() const {
    std::vector<Check> checks;
    for (const Family& family : families_) checks.push_back(summary_of(family));
    explain(Verdict::corrupt, checks);
    explain(Verdict::slow, checks);
    explain(Verdict::noisy, checks);
    if (const std::size_t open = std::ranges::count(verdicts_, Verdict::unconfirmed); open > 0) {
      checks.push_back({"paths", Status::note,
                        fmt::format("{} fell short beside other pairs, past the limit of {} that are timed alone",
                                    counted(open, "more path"), most_paths_alone),
                        "Pairs that share a NIC or an uplink do that. To settle it, check fewer hosts at a time."});
    }
    return checks;
  }

 private:
  /// How well a part accounts for the bad paths that nothing has explained yet.
  struct Fit {
    std::vector<std::size_t> explained = {};
    std::size_t others = 0;  ///< Paths through it that speak for it.

    bool operator==(const Fit&) const = default;
    [[nodiscard]] bool beats(const Fit& rival) const {
      return std::pair(explained.size(), rival.others) > std::pair(rival.explained.size(), others);
    }
  };

  [[nodiscard]] std::string name_of_rank(int rank) const {
    return fmt::format("rank {} on {}", rank, sites_.hosts[sites_.ranks[rank].host]);
  }

  [[nodiscard]] std::set<Part> parts_of(const Path& path) const {
    using enum Part::Scope;
    const bool leaves = sites_.ranks[path.pair.low].host != sites_.ranks[path.pair.high].host;
    const std::string where = leaves ? " to other hosts" : " to its neighbours";
    std::set<Part> parts;
    for (const int end : {path.pair.low, path.pair.high}) {
      const std::string machine = "host " + sites_.hosts[sites_.ranks[end].host];
      parts.insert({{rank, name_of_rank(end)}, {host, machine}});
      parts.insert({leaves ? rank_outwards : rank_inwards, name_of_rank(end) + where});
      parts.insert(leaves ? Part{host_outwards, machine + where} : Part{host_inwards, "within " + machine});
    }
    for (const std::string& name : path.forecast.links) parts.insert({link, name});
    return parts;
  }

  [[nodiscard]] Fit fit_of(const std::vector<std::size_t>& through, Verdict bad,
                           const std::set<std::size_t>& open) const {
    Fit fit;
    double guilty = 0;
    for (const std::size_t index : through) {
      if (open.contains(index)) fit.explained.push_back(index);
      if (verdicts_[index] == bad) {
        ++guilty;
      } else if (verdicts_[index] == Verdict::fine || bad == Verdict::corrupt) {
        ++fit.others;
      }
    }
    return guilty >= telling_share * (guilty + static_cast<double>(fit.others)) ? fit : Fit{};
  }

  /// Names the part that explains the most, and again for the rest. A path that shares none is named by its ends.
  void explain(Verdict bad, std::vector<Check>& checks) const {
    std::set<std::size_t> open;
    for (std::size_t index = 0; index < verdicts_.size(); ++index) {
      if (verdicts_[index] == bad) open.insert(index);
    }
    while (!open.empty()) {
      Fit best{{*open.begin()}};
      const Part* culprit = nullptr;
      for (const auto& [part, through] : paths_through_) {
        if (Fit fit = fit_of(through, bad, open); fit.beats(best))
          std::tie(best, culprit) = std::pair(std::move(fit), &part);
      }
      const auto [low, high] = paths_[best.explained.front()].pair;
      const Part named =
          culprit != nullptr ? *culprit : Part{Part::Scope::link, name_of_rank(low) + " to " + name_of_rank(high)};
      Check check{"link", Status::problem, named.name + ": " + symptom_of(best.explained), advice_for(named.scope)};

      std::vector<std::string> links;
      for (const std::string& name : paths_[best.explained.front()].forecast.links) {
        if (name != named.name && fit_of(paths_through_.at({Part::Scope::link, name}), bad, open) == best)
          links.push_back(name);
      }
      if (!links.empty()) {
        check.text +=
            fmt::format("; {}suspect {}", culprit != nullptr && named.scope == Part::Scope::link ? "also " : "",
                        fmt::join(links, ", or "));
      }
      if (bad == Verdict::noisy) {
        check.status = Status::note;
        check.advice = "Healthy paths were as slow at times. Run it again on idle hosts, with a core for each rank.";
      }
      checks.push_back(check);
      for (const std::size_t index : best.explained) open.erase(index);
    }
  }

  [[nodiscard]] std::string speed_of(const Timing& timing) const {
    return fmt::format("{:.3g} GB/s and {:.1f} us", gigabytes_per_second(size_, timing),
                       Microseconds(timing.latency).count());
  }

  [[nodiscard]] std::string symptom_of(std::vector<std::size_t> bad) const {
    const std::string count = counted(bad.size(), "path");
    std::uint64_t wrong = 0;
    for (const std::size_t index : bad) wrong += paths_[index].wrong;
    if (wrong > 0) return fmt::format("{} delivered {}", count, counted(wrong, "wrong byte"));
    std::ranges::sort(bad, {}, [&](std::size_t index) { return paths_[index].best().transfer; });
    const std::size_t middle = bad[bad.size() / 2];
    const Family& family = *family_of_[middle];
    return fmt::format("{} at {}, against {} {}", count, speed_of(paths_[middle].best()), speed_of(family.yardstick()),
                       family.is_held_to_prediction ? "predicted" : "on like paths");
  }

  [[nodiscard]] Check summary_of(const Family& family) const {
    Check check{"paths", Status::ok,
                fmt::format("{} {}: usually {}", family.members.size(), family.kind, speed_of(family.usual))};
    if (family.predicted) {
      check.text += fmt::format(", {} {} predicted", family.misses_prediction ? "short of" : "against",
                                speed_of(*family.predicted));
    }
    if (family.misses_prediction) {
      check.status = standard_.trusts_forecasts ? Status::problem : Status::note;
      if (!standard_.trusts_forecasts) return check;
      check.advice =
          "Hardly any is faster, so look at what they share, such as the transport (NCCL_DEBUG=INFO), or correct the "
          "topology with --set or tutti calibrate.";
    } else if (family.members.size() == 1 && !family.is_held_to_prediction) {
      check.status = Status::note;
      check.text += "; there is no like path to compare it with";
    }
    return check;
  }

  std::span<const Path> paths_;
  const Sites& sites_;
  Bytes size_;
  Standard standard_;
  std::vector<Family> families_;
  std::vector<const Family*> family_of_;
  std::vector<Verdict> verdicts_;
  std::map<Part, std::vector<std::size_t>> paths_through_;
};

}  // namespace

std::vector<Check> judge_paths(std::span<const Path> paths, const Sites& sites, Bytes size, const Standard& standard) {
  return Inquiry(paths, sites, size, standard).checks();
}

}  // namespace tutti::checkup
