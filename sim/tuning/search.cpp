#include "sim/tuning/search.hpp"

#include <algorithm>
#include <set>

#include "algorithms/runtime_limits.hpp"
#include "models/error.hpp"
#include "models/names.hpp"
#include "models/tuning/envelope.hpp"
#include "sim/tuning/doubts.hpp"
#include "sim/tuning/reason.hpp"
#include "sim/tuning/shortlist.hpp"
#include "sim/tuning/thresholds.hpp"
#include "sim/tuning/usual.hpp"

namespace tutti::tuning {
namespace {

constexpr Bytes beyond_a_range = 4;  // Its choice's curve goes on by this factor of size.

/// NCCL asks a tuner plugin for them from 2.30 on.
bool takes_chunks(const LibraryCosts& costs) {
  return costs.library == Library::tutti || (costs.library == Library::nccl && costs.release >= 30);
}

/// Both ends, and two sizes in each doubling between them.
std::set<Bytes> grid_of(const Search& search) {
  std::set<Bytes> sizes = {search.first, search.last};
  for (Bytes power = 2; power < search.last; power *= 2) {
    for (const Bytes size : {power, power + power / 2}) {
      if (size > search.first && size < search.last) sizes.insert(size);
    }
  }
  return sizes;
}

/// One collective of one job.
class SectionSearch {
 public:
  SectionSearch(const Fabric& fabric, const Search& search, const Call& call)
      : search_(search),
        call_(call),
        timings_(fabric, search.library, call,
                 search.library == Library::tutti ? within_the_runtime(fabric, search.constraints) : search.constraints,
                 search.direct),
        choices_(timings_.chooser().tunable_choices()) {
    if (choices_.empty()) {
      throw InputError("{}", search.library == Library::tutti
                                 ? "no algorithm fits the kernels, so it runs as sends and receives"
                                 : "it is made of sends and receives, which no table steers");
    }
    if (search.judged != nullptr)
      judged_ = search.judged->section_for(shape_of(fabric.seats()), call.collective).ranges;
    std::set<Bytes> sizes = grid_of(search);
    for (const Range& range : judged_) {
      for (const Bytes end : {range.from, range.to}) sizes.insert(std::clamp(end, search.first, search.last));
    }
    sizes_.assign(sizes.begin(), sizes.end());
  }

  Section run(const Doubts& doubts) {
    simulate_shortlists();
    const std::vector<Reign> reigns = find_reigns(timings_, sizes_);
    Section section{call_.collective, ranges_of(reigns)};
    std::vector<Timings::Entry> wanted;
    for (const Range& range : section.ranges) ask_around(range, wanted);
    for (const Range& range : judged_) ask_around(range, wanted);
    timings_.simulate(wanted);
    section.curves = curves(reigns);
    annotate(section, [&](Bytes size) {
      const auto usual = usual_.lower_bound(size);
      return usual == usual_.end() ? std::nullopt : std::optional(usual->second.recipe());
    });
    if (search_.judged == nullptr) doubts.add_to(section, timings_, call_);
    return section;
  }

 private:
  void simulate_shortlists() {
    timings_.chooser().prepare_all({});
    const bool with_chunks = search_.chunks && takes_chunks(timings_.fabric().topology().costs_of(search_.library));
    UsualChoices usual(timings_.fabric(), search_.library, call_, search_.direct);
    std::vector<Timings::Entry> wanted;
    for (const Bytes size : sizes_) {
      for (const Choice& choice : shortlist(timings_, choices_, size, with_chunks)) wanted.emplace_back(choice, size);
      if (const std::optional<Choice> choice = usual.at(timings_.count_bytes(size))) usual_[size] = *choice;
    }
    // The default may win too, unless the search is narrowed to something else.
    if (!search_.constraints.force_anything()) ask_usual(wanted);
    timings_.simulate(wanted);
    std::erase_if(sizes_, [&](Bytes size) {
      return std::ranges::none_of(wanted, [&](const Timings::Entry& entry) {
        return entry.second == size && timings_.time(entry.first, size) < for_ever;
      });
    });
    if (sizes_.empty()) throw InputError("it is too large to simulate");
  }

  void ask_usual(std::vector<Timings::Entry>& wanted) const {
    for (const auto& [size, choice] : usual_) wanted.emplace_back(choice, size);
  }

  /// A choice that cannot run here gets no curve.
  void ask_around(const Range& range, std::vector<Timings::Entry>& wanted) const {
    const auto known = std::ranges::find_if(choices_, [&](const Choice& choice) {
      return choice.algorithm->name == range.choice.algorithm && choice.protocol == range.choice.protocol;
    });
    if (known == choices_.end()) return;
    Choice choice{known->algorithm, known->protocol, range.choice.channels, range.choice.chunk};
    for (const Bytes size : sizes_) {
      if (size * beyond_a_range >= range.from && size / beyond_a_range <= range.to) wanted.emplace_back(choice, size);
    }
  }

  [[nodiscard]] std::vector<Range> ranges_of(const std::vector<Reign>& reigns) const {
    std::vector<Range> ranges;
    for (std::size_t i = 0; i < reigns.size(); ++i) {
      const Reign& reign = reigns[i];
      // Nothing changes among the very smallest sizes.
      Range& range = ranges.emplace_back(Range{i == 0 && reign.from <= Search{}.first ? 0 : reign.from,
                                               i + 1 < reigns.size() ? reigns[i + 1].from - 1 : sizes_.back(),
                                               reign.choice.recipe()});
      if (i > 0) range.reason = reason_for(timings_, reigns[i - 1].choice, reign.choice, reign.from);
    }
    return ranges;
  }

  /// A curve has every size of the grid from its first to its last, and the thresholds of its own choice.
  std::vector<Curve> curves(const std::vector<Reign>& reigns) {
    std::map<Choice, std::set<Bytes>> spans;
    for (const auto& [entry, time] : timings_.all()) {
      if (std::ranges::binary_search(sizes_, entry.second)) spans[entry.first].insert(entry.second);
    }
    for (std::size_t i = 1; i < reigns.size(); ++i) {
      for (const Choice& choice : {reigns[i - 1].choice, reigns[i].choice})
        spans[choice].insert({reigns[i].from - 1, reigns[i].from});
    }
    std::vector<Timings::Entry> wanted;
    for (auto& [choice, span] : spans) {
      span.insert(std::ranges::lower_bound(sizes_, *span.begin()), std::ranges::upper_bound(sizes_, *span.rbegin()));
      for (const Bytes size : span) wanted.emplace_back(choice, size);
    }
    ask_usual(wanted);
    timings_.simulate(wanted);

    std::vector<Curve> found(1);
    const auto extend = [&](const Choice& choice, Bytes size) {
      if (const Seconds time = timings_.time(choice, size); time < for_ever)
        found.back().points.push_back({size, time});
    };
    for (const auto& [size, choice] : usual_) extend(choice, size);
    for (const auto& [choice, span] : spans) {
      found.push_back({choice.recipe(), {}});
      for (const Bytes size : span) extend(choice, size);
    }
    std::erase_if(found, [](const Curve& curve) { return curve.points.empty(); });
    return found;
  }

  const Search& search_;
  Call call_;
  Timings timings_;
  std::vector<Choice> choices_;
  std::vector<Range> judged_;
  std::vector<Bytes> sizes_;
  std::map<Bytes, Choice> usual_;
};

std::vector<Collective> collectives_of(const Search& search) {
  using enum Collective;
  if (!search.collectives.empty()) return search.collectives;
  if (search.library == Library::tutti) return every<Collective>();
  return {all_reduce, all_gather, reduce_scatter, broadcast, reduce};
}

}  // namespace

Shape shape_of(const Placement& seats) {
  return {static_cast<int>(seats.size()), seats.back().node + 1, seats.back().domain + 1};
}

Found tune(const Topology& topology, const std::vector<Placement>& jobs, const Search& search,
           const Progress& progress) {
  if (search.first == 0 || search.first > search.last) throw InputError("the sizes must rise, from 1 byte or more");
  Found found{{.library = search.library,
               .system = {topology.name, topology.node_types.empty() ? topology.device.model : "",
                          topology.node_types.empty() ? topology.gpus_per_node : 0,
                          topology.node_types.empty() ? topology.nodes_per_domain() : 0, share_a_device(jobs.at(0))},
               .basis = Basis::predicted,
               .type = search.call.type,
               .op = search.call.op,
               .root = search.call.root,
               .graph = topology.timed_in_graphs.value_or(!topology.is_host() && search.library == Library::tutti),
               .direct = search.direct,
               .jobs = {}},
              {}};
  const std::vector<Collective> collectives = collectives_of(search);
  std::size_t done = 0;
  for (const Placement& seats : jobs) {
    if (seats.size() < 2) throw InputError("a job of one rank has nothing to tune; give --nodes, --gpus or --ranks");
    const Fabric fabric(topology, seats);
    const Doubts doubts(fabric, search.library, search.direct);
    TunedJob job{shape_of(seats), {}};
    for (const Collective collective : collectives) {
      if (progress) progress("collectives", done++, jobs.size() * collectives.size());
      Call call = search.call;
      call.collective = collective;
      try {
        job.sections.push_back(SectionSearch(fabric, search, call).run(doubts));
      } catch (const InputError& error) {
        found.notes.push_back(fmt::format("{} for {}: {}", name_of(collective), job.shape.text(), error.what()));
      }
    }
    if (!job.sections.empty()) found.table.jobs.push_back(std::move(job));
  }
  if (progress) progress("collectives", done, done);
  if (found.table.jobs.empty()) throw InputError("{}", found.notes.front());
  return found;
}

}  // namespace tutti::tuning
