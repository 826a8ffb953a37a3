#pragma once

#include <functional>

#include "validation/checkup/blame.hpp"
#include "validation/checkup/forecast.hpp"
#include "validation/checkup/rounds.hpp"

namespace tutti::checkup {

inline Sites sites_of(int hosts, int gpus_per_host) {
  Sites sites;
  // NOLINTNEXTLINE(bugprone-capturing-this-in-member-variable): no test copies a job.
  for (int host = 0; host < hosts; ++host) {
    sites.hosts.push_back("n" + std::to_string(host));
    for (int gpu = 0; gpu < gpus_per_host; ++gpu) sites.ranks.push_back({host, gpu});
  }
  return sites;
}

/// A job whose times are made up.
struct PlantedJob {
  static constexpr Bytes size = 64 << 20;
  static constexpr Timing healthy{Microseconds(10), Microseconds(1000)};

  Sites sites;
  std::function<Forecast(Pair)> forecast = [own = sites](Pair pair) { return forecast_by_site(own, pair); };
  Standard standard = {};
  std::vector<Path> paths = {};

  /// `spoil` changes a path's healthy time. The run is 0 in its round, and counts from 1 alone. Returns the lines
  /// that are not ok.
  std::vector<std::string> remarks(const std::function<void(Path&, std::size_t run, Timing&)>& spoil) {
    const auto time = [&](Path& path, std::size_t run) {
      Timing timing = path.forecast.timing.value_or(healthy);
      spoil(path, run, timing);
      return timing;
    };
    paths.clear();
    for (const std::vector<Pair>& round : plan_rounds(sites)) {
      for (const Pair& pair : round) {
        Path& path = paths.emplace_back(Path{pair, forecast(pair)});
        path.in_round = time(path, 0);
      }
    }
    for (std::vector<std::size_t> doubts; !(doubts = paths_in_doubt(paths, standard)).empty();) {
      for (const std::size_t index : doubts)
        paths[index].alone.push_back(time(paths[index], paths[index].alone.size() + 1));
    }
    std::vector<std::string> lines;
    for (const Check& check : judge_paths(paths, sites, size, standard)) {
      if (check.status != Status::ok) lines.push_back((check.status == Status::note ? "note: " : "") + check.text);
    }
    return lines;
  }

  /// With these paths at half speed.
  std::vector<std::string> remarks_if_slow(const std::function<bool(Pair)>& is_slow) {
    return remarks([&](Path& path, std::size_t, Timing& timing) { timing.transfer *= is_slow(path.pair) ? 2 : 1; });
  }

  [[nodiscard]] bool leaves_host(Pair pair) const { return sites.ranks[pair.low].host != sites.ranks[pair.high].host; }
  static bool touches(Pair pair, int first, int count = 1) {
    return (pair.low >= first && pair.low < first + count) || (pair.high >= first && pair.high < first + count);
  }
};

}  // namespace tutti::checkup
