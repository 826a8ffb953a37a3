#include "sim/tuning/reason.hpp"

#include <fmt/core.h>

#include "sim/explanation.hpp"

namespace tutti::tuning {
namespace {

constexpr double jump = 1.12;
constexpr double busy_enough = 0.7;

/// What a choice takes beside its data, and how fast it moves that.
struct Line {
  Seconds latency;
  double rate;  ///< In GB/s.
  std::string limit;
};

Line line_of(const Timings& timings, const Choice& choice, Bytes size) {
  const Job job = timings.job(choice, size, Detail::rough);
  Job empty = job;
  empty.slicing.total_bytes = 0;
  empty.slicing.slices = 1;
  const Seconds latency = estimate(empty);
  const Seconds moving = std::max<Seconds>(estimate(job) - latency, Microseconds(0.001));
  const std::vector<Explanation::BusyLink> links = busiest_links(job, timings.fabric());
  const bool is_link = !links.empty() && links.front().busy > busy_enough * moving;
  return {latency, static_cast<double>(size) / moving.count() / 1e9,
          is_link ? std::string(name_of(links.front().kind)) : "its thread blocks and steps"};
}

}  // namespace

std::string reason_for(const Timings& timings, const Choice& earlier, const Choice& later, Bytes size) {
  const std::string before = earlier.recipe().text();
  const auto growth_of = [&](const Choice& choice) {
    return timings.time(choice, size) / timings.time(choice, size - 1);
  };
  const Job below = timings.job(earlier, size - 1, Detail::rough);
  const Job above = timings.job(earlier, size, Detail::rough);
  if ((growth_of(earlier) > jump || below.style.kernel != above.style.kernel) && growth_of(earlier) > 1 &&
      below.slicing.total_bytes * jump > static_cast<double>(above.slicing.total_bytes)) {
    const char* cause = below.style.kernel != above.style.kernel       ? "outgrows its kernel"
                        : below.slicing.slices != above.slicing.slices ? "needs another slice"
                                                                       : "is cut up in another way";
    return fmt::format("{} {}, and takes {:.0f}% longer at once", before, cause, 100 * (growth_of(earlier) - 1));
  }
  if (growth_of(later) < 1 / jump) {
    const bool goes_direct = timings.job(later, size, Detail::rough).style.kernel == Kernel::direct;
    return fmt::format("this {} from here on, and takes {:.0f}% less at once",
                       goes_direct ? "goes from buffer to buffer" : "is cut up in another way",
                       100 * (1 - growth_of(later)));
  }
  const Line old = line_of(timings, earlier, size);
  const Line own = line_of(timings, later, size);
  return fmt::format("{} has {:.1f} us of latency and is held to {:.3g} GB/s by {}; this has {:.1f} us and {:.3g} GB/s",
                     before, Microseconds(old.latency).count(), old.rate, old.limit, Microseconds(own.latency).count(),
                     own.rate);
}

}  // namespace tutti::tuning
