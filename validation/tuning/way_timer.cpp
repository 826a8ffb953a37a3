#include "validation/tuning/way_timer.hpp"

#include <cstdlib>
#include <filesystem>

#include "models/error.hpp"
#include "models/names.hpp"
#include "runtime/tuner/control.h"
#include "validation/bench.hpp"
#include "validation/suites/duel.hpp"

namespace tutti::tuning {
namespace {

std::optional<CollectiveLibrary> load_plugin() {
  const auto path = std::filesystem::path(CollectiveLibrary::own().path()).replace_filename("libnccl-tuner-tutti.so");
  setenv("NCCL_TUNER_PLUGIN", path.c_str(), 1);
  return CollectiveLibrary(path);
}

/// Ranks that share a GPU must all fit on it at once.
CommunicatorOptions options_for(const Team& team, bool is_vendor) {
  return {.max_blocks = is_vendor && team.ranks_per_gpu() > 1 ? std::optional(block_cap(team)) : std::nullopt};
}

}  // namespace

WayTimer::WayTimer(const Team& team, Bytes largest, const BenchMethod& method,
                   const std::optional<std::string>& vendor_path)
    : team_(team),
      method_(method),
      plugin_(vendor_path ? load_plugin() : std::nullopt),
      comm_(team, load_peer(team, vendor_path).value_or(CollectiveLibrary::own()),
            options_for(team, plugin_.has_value())),
      most_channels_(plugin_ ? block_cap(team) : comm_.max_channels()),
      buffers_(team, largest, 0) {}

void WayTimer::force_own(const Way& way) const {
  if (!way) return comm_.force({});
  Choice choice = Choice::of(*way, Library::tutti);
  choice.channels = channels_for(team_.backend() == BenchBackend::host, choice.channels, most_channels_);
  comm_.force(Constraints::of(choice));
}

bool WayTimer::try_out(const Call& call, const Way& way) {
  try {
    if (!plugin_) force_own(way);
    team_.run([&](int rank) {
      buffers_.spoil_output(rank);
      comm_.call(rank, call, buffers_.of(rank).input, buffers_.of(rank).output);
      team_.device(rank).synchronize();
    });
  } catch (const Refusal&) {  // All ranks refuse alike, before they run anything.
    if (plugin_ || !way) throw;
    return false;
  }
  if (plugin_ && TUTTI_FUNCTION(*plugin_, tuttiTunerWasObeyed)() == 0) {
    if (way) return false;
    throw InputError("{} did not ask the tuner plugin {}; give --against the path of NCCL 2.22 or later, or of RCCL",
                     comm_.library().path(), plugin_->path());
  }
  if (const std::uint64_t wrong = buffers_.count_wrong(); wrong > 0) {
    throw std::runtime_error(fmt::format("{} of {} bytes as {} gave {} wrong elements", name_of(call.collective),
                                         call.size(team_.ranks()), text_of(way), wrong));
  }
  return true;
}

/// Leaves it forced.
bool WayTimer::can_run(const Call& call, const Way& way) {
  if (!buffers_.holds({call})) {
    buffers_.load({call});
    tried_.clear();
  }
  if (plugin_) {
    const Recipe recipe = way.value_or(Recipe{});
    TUTTI_FUNCTION(*plugin_, tuttiTunerForce)
    (way ? recipe.algorithm.c_str() : nullptr, name_of(recipe.protocol).data(), recipe.channels, recipe.chunk);
  }
  const auto [tried, is_new] = tried_.try_emplace(way);
  if (is_new) tried->second = try_out(call, way);
  if (tried->second && !is_new && !plugin_) force_own(way);
  return tried->second;
}

Way WayTimer::usual_for(const Call& call) {
  if (plugin_) return {};
  tried_.erase(Way());
  const std::optional<Choice> choice = can_run(call, {}) ? comm_.choice_for(call) : std::nullopt;
  return choice ? Way(choice->recipe()) : Way();
}

std::optional<Seconds> WayTimer::time(const Call& call, const Way& way) {
  if (!can_run(call, way)) return std::nullopt;
  const auto once = [&](int rank) {
    const BenchBuffers::Pair memory = buffers_.of(rank);
    comm_.call(rank, call, memory.input, memory.output);
  };
  return time_per_call(team_, method_, {once, calls_per_round(team_, call.size(team_.ranks()))});
}

}  // namespace tutti::tuning
