#include "runtime/tuning.hpp"

#include <algorithm>
#include <set>

#include "algorithms/chooser.hpp"
#include "models/names.hpp"
#include "models/tuning/site.hpp"
#include "runtime/environment.hpp"
#include "runtime/error.hpp"
#include "runtime/log.hpp"

namespace tutti {
namespace {

constexpr std::uint64_t no_table = 0;
constexpr std::uint64_t unreadable = 1;

void expect_own_choices(const tuning::Table& table) {
  for (const tuning::TunedJob& job : table.jobs) {
    for (const tuning::Section& section : job.sections) {
      for (const tuning::Range& range : section.ranges)
        Constraints::of(Choice::of(range.choice, Library::tutti)).check_sizes(INT32_MAX);
    }
  }
}

tuning::Site site_of(const Roster& roster) {
  std::map<std::uint64_t, std::set<std::array<char, 16>>> gpus_of_hosts;
  std::map<std::uint64_t, std::set<std::uint64_t>> hosts_of_islands;
  tuning::Site site;
  std::size_t gpus = 0;
  for (int rank = 0; rank < roster.ranks(); ++rank) {
    const Member& member = roster[rank];
    site.products.insert(roster.kind() == BackendKind::host ? "host" : member.device.product.data());
    gpus += gpus_of_hosts[member.host].insert(member.device.uuid).second ? 1 : 0;
    hosts_of_islands[roster.island_of(rank)].insert(member.host);
    site.gpus_per_node = std::max<int>(site.gpus_per_node, std::ssize(gpus_of_hosts[member.host]));
    site.nodes_per_domain = std::max<int>(site.nodes_per_domain, std::ssize(hosts_of_islands[roster.island_of(rank)]));
  }
  site.shape = {roster.ranks(), static_cast<int>(gpus_of_hosts.size()), static_cast<int>(hosts_of_islands.size())};
  site.gpus = static_cast<int>(gpus);
  return site;
}

void expect_one_table(const OwnTable& own, const Roster& roster) {
  if (!own.error.empty()) throw RuntimeError(ncclInvalidUsage, "TUTTI_TUNING_FILE: {}", own.error);
  const std::vector<Member>& members = roster.members();
  if (const auto failed = std::ranges::find(members, unreadable, &Member::tuning); failed != members.end()) {
    throw RuntimeError(ncclInvalidUsage, "rank {} cannot use its TUTTI_TUNING_FILE, and says why",
                       failed - members.begin());
  }
  for (int rank = 1; rank < roster.ranks(); ++rank) {
    const std::uint64_t first = roster[0].tuning;
    const std::uint64_t other = roster[rank].tuning;
    if (other == first) continue;
    if (first != no_table && other != no_table) {
      throw RuntimeError(ncclInvalidUsage, "ranks 0 and {} have different tuning tables in TUTTI_TUNING_FILE", rank);
    }
    throw RuntimeError(ncclInvalidUsage, "rank {} has a tuning table in TUTTI_TUNING_FILE, and rank {} has none",
                       first == no_table ? rank : 0, first == no_table ? 0 : rank);
  }
}

std::shared_ptr<const TuningFile> if_for_tutti(std::shared_ptr<const TuningFile> file) {
  const Library library = file->table.library;
  if (library == Library::tutti) {
    blaming(file->path, [&] { expect_own_choices(file->table); });
    return file;
  }
  if (!environment_text("NCCL_TUNER_PLUGIN")) {
    throw InputError("{}: the table is for {}; tune with --library tutti", file->path, name_of(library));
  }
  warn_once(fmt::format("{} is for the tuner plugin of {}, so Tutti does not follow it", file->path, name_of(library)));
  return nullptr;
}

}  // namespace

OwnTable OwnTable::load() {
  try {
    const std::shared_ptr<const TuningFile> file = load_tuning_file();
    return {file ? if_for_tutti(file) : nullptr};
  } catch (const InputError& error) {
    return {.error = error.what()};
  }
}

std::uint64_t OwnTable::digest() const {
  return !error.empty() ? unreadable : file ? file->table.digest() : no_table;
}

Tuning::Tuning(const OwnTable& own, const Roster& roster) : file_(own.file) {
  expect_one_table(own, roster);
  if (!has_table()) return;
  const tuning::Site site = site_of(roster);
  const tuning::Table& table = file_->table;
  if (const std::string difference = site.difference_from(table.system); !difference.empty()) {
    throw RuntimeError(ncclInvalidUsage, "TUTTI_TUNING_FILE: {} is for another fabric: {}", file_->path, difference);
  }
  shape_ = site.shape;
  if (std::ranges::any_of(table.jobs, [&](const tuning::TunedJob& job) { return job.shape.admits(shape_); })) {
    log(Subsystem::init, "rank {} follows the tuning table {} ({:016x}) for {}", roster.rank(), file_->path,
        table.digest(), shape_.text());
  } else if (roster.ranks() > 1) {
    warn_once(fmt::format("{} has no job of {}, so Tutti chooses by itself there", file_->path, shape_.text()));
  }
}

}  // namespace tutti
