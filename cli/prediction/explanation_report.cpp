#include "cli/prediction/explanation_report.hpp"

#include <fmt/core.h>

#include "cli/json_fields.hpp"
#include "models/names.hpp"

namespace tutti::cli {
namespace {

constexpr std::size_t contenders_shown = 6;

double in_us(Seconds time) {
  return Microseconds(time).count();
}

template <class... Args>
void note(fmt::format_string<Args...> format, Args&&... args) {
  fmt::print("#{}\n", printable(fmt::format(format, std::forward<Args>(args)...)));
}

}  // namespace

Json links_record(const std::vector<Explanation::BusyLink>& links, Seconds time) {
  Json record = Json::array();
  for (const Explanation::BusyLink& link : links) {
    record.push_back({{"link", link.name},
                      {"kind", name_of(link.kind)},
                      {"alike", link.alike},
                      {"capacity_GBps", link.capacity.gigabytes_per_second()},
                      {"utilisation", link.busy / time}});
  }
  return record;
}

Json explanation_record(const Explanation& explanation, Seconds time) {
  const Seconds busy = explanation.links.empty() ? Seconds{} : std::min(explanation.links.front().busy, time);
  const Seconds latency = std::min(explanation.latency, time - busy);  // A pipeline hides it behind the busiest link.
  Json record = {{"latency_us", in_us(latency)},
                 {"bandwidth_us", in_us(time - latency)},
                 {"lower_bound_us", in_us(explanation.lower_bound)},
                 {"lower_bound_cause", explanation.bound_cause},
                 {"contenders", Json::array()},
                 {"busiest_links", links_record(explanation.links, time)}};
  for (const auto& [choice, estimate, simulated] : explanation.contenders) {
    record["contenders"].push_back({{"algo", choice.algorithm->name},
                                    {"proto", name_of(choice.protocol)},
                                    {"channels", choice.channels},
                                    {"time_us", in_us(simulated.value_or(estimate))},
                                    {"simulated", simulated.has_value()}});
  }
  return record;
}

void print_explanation(const std::string& topology, const Json& result) {
  const Json& why = result["explanation"];
  const double time = figure_in(result, "time_us");
  note("");
  note(" {}, {}: {:.2f} us", topology, format_size(result["bytes"].get<Bytes>()), time);
  note("   Latency {:.2f} us ({:.0f}%), bandwidth {:.2f} us", figure_in(why, "latency_us"),
       100 * figure_in(why, "latency_us") / time, figure_in(why, "bandwidth_us"));
  if (const double bound = figure_in(why, "lower_bound_us"); bound > 0) {
    note("   {:.2f} times the lower bound of {:.2f} us, set by {}", time / bound, bound,
         text_in(why, "lower_bound_cause"));
  }
  note("   The choice and its runners-up:");
  for (std::size_t place = 0; place < std::min(contenders_shown, why["contenders"].size()); ++place) {
    const Json& contender = why["contenders"][place];
    note("     {:<18}{:<7}{:>3} channels {:>12.2f} us {:>6.2f}x{}", text_in(contender, "algo"),
         text_in(contender, "proto"), contender["channels"].get<int>(), figure_in(contender, "time_us"),
         figure_in(contender, "time_us") / time, contender["simulated"] == true ? "" : "  (estimated)");
  }
  note("   The busiest link of each kind:");
  for (const Json& link : why["busiest_links"]) {
    const int others = link["alike"].get<int>() - 1;
    note("     {:>3.0f}% of {:>7.1f} GB/s  {:<8} {}{}", 100 * figure_in(link, "utilisation"),
         figure_in(link, "capacity_GBps"), text_in(link, "kind"), text_in(link, "link"),
         others > 0 ? fmt::format(", and {} like it", others) : "");
  }
}

}  // namespace tutti::cli
