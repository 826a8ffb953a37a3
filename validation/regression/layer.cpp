#include "validation/regression/layer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "validation/accuracy.hpp"

namespace tutti::regression {
namespace {

constexpr const char* choice_advice =
    "Force the other choice to confirm it; then look at the library's version, its tuner and NCCL_ALGO or NCCL_PROTO.";
constexpr const char* tuning_advice = "Run with NCCL_DEBUG=INFO NCCL_DEBUG_SUBSYS=TUNING to rule out a changed choice.";

Cause latency_cause(std::string reason) {
  return {Layer::latency, std::move(reason),
          "Check CPU binding and clocks, other processes, debug logging and drivers."};
}

/// `what` ends where the place can follow.
Cause link_cause(const Measurement& job, const std::optional<Links>& links, const std::string& what) {
  if (job.shares_gpus || job.ranks == 1) {
    return {Layer::memory, what + " where all ranks share one memory.",
            "Check the memory's clock, throttling and other users of the device."};
  }
  if (links ? links->domains > 1 : job.nodes > 1) {
    return {Layer::network, what + " across nodes.",
            "Check the NICs' rates and error counters, GPUDirect RDMA, and other traffic."};
  }
  if (links && !links->has_nvlink) {
    return {Layer::pcie, what + " in a node without NVLink.", "Check the width and speed of PCIe links, and ACS."};
  }
  if (!links && job.nodes == 0) {
    return {Layer::link, what + ", and the results do not say how many nodes ran.",
            "Give --nodes to tell NVLink from the network."};
  }
  return {Layer::nvlink, what + " within one NVLink domain.",
          "Check the links' state and errors (nvidia-smi nvlink -s, -e), and the GPUs' clocks."};
}

std::string describe(const KnownChoice& choice) {
  return choice.text().empty() ? "the library's default" : choice.text();
}

std::optional<Cause> changed_choice(const CurvePair& common, Band band) {
  std::vector<std::size_t> changed;
  for (std::size_t i = band.first; i <= band.last; ++i) {
    if (common.before[i].choice.differs_from(common.after[i].choice)) changed.push_back(i);
  }
  if (2 * changed.size() < band.count()) return {};
  const Point& before = common.before[changed.front()];
  return Cause{
      Layer::choice,
      fmt::format("The choice differs at {} of {} sizes: at {} it is {} instead of {}.", changed.size(), band.count(),
                  format_size(before.size), describe(common.after[changed.front()].choice), describe(before.choice)),
      choice_advice};
}

bool is_slow_in_node(const Finding& finding) {
  return finding.kind == Kind::regression &&
         (finding.cause.layer == Layer::nvlink || finding.cause.layer == Layer::pcie);
}

bool covers(const Curve& curve, const Finding& finding) {
  return std::ranges::any_of(
      curve, [&](const Point& point) { return point.size >= finding.smallest && point.size <= finding.largest; });
}

/// The largest one-node series that can vouch for the links within a node.
const ComparedSeries* control_of(const Measurement& job, const Finding& finding,
                                 const std::vector<ComparedSeries>& all) {
  const ComparedSeries* control = nullptr;
  for (const ComparedSeries& series : all) {
    const Measurement& setup = series.setup;
    if (setup.nodes != 1 || setup.shares_gpus || setup.ranks == 1 || setup.subject() != job.subject() ||
        setup.library != job.library || setup.topology != job.topology || !covers(series.before, finding) ||
        !covers(series.after, finding)) {
      continue;
    }
    if (control == nullptr || setup.ranks > control->setup.ranks) control = &series;
  }
  return control;
}

void cross_check(Finding& finding, const ComparedSeries& control) {
  const auto overlaps = [&](const Finding& other) {
    return other.smallest <= finding.largest && other.largest >= finding.smallest;
  };
  const auto other = std::ranges::find_if(
      control.findings, [&](const Finding& each) { return each.kind == Kind::regression && overlaps(each); });
  if (other == control.findings.end()) {
    finding.cause.reason = "Sizes bound by bandwidth are slower across nodes, but not on one node.";
  } else if (is_slow_in_node(*other) && other->change > finding.change / 2) {
    finding.cause = {other->cause.layer, "Sizes bound by bandwidth are slower across nodes, and on one node too.",
                     other->cause.advice};
  }
}

}  // namespace

Cause cause_of_shift(const CurvePair& common, Band band, const std::optional<Links>& links) {
  if (std::optional<Cause> cause = changed_choice(common, band)) return *cause;
  const std::size_t knee = latency_bound_points(common.before);
  std::vector<double> to_short;
  std::vector<double> to_long;
  for (std::size_t i = band.first; i <= band.last; ++i) {
    const Microseconds added = common.after[i].time() - common.before[i].time();
    (i < knee ? to_short : to_long).push_back(added.count());
  }
  const double constant = to_short.empty() ? 0 : median_of(to_short);
  const double growing = to_long.empty() ? 0 : median_of(to_long);
  const bool is_latency = to_short.size() > to_long.size() && std::abs(growing) <= 2 * std::abs(constant);
  const char* direction = (is_latency ? constant : growing) > 0 ? "slower" : "faster";
  Cause cause = is_latency ? latency_cause(fmt::format("Sizes bound by latency are {} by about {:.1f} us.", direction,
                                                       std::abs(constant)))
                           : link_cause(common.setup, links,
                                        fmt::format("{} {}",
                                                    band.first == 0 && !to_short.empty() && !to_long.empty()
                                                        ? "Small and large sizes alike are"
                                                        : "Sizes bound by bandwidth are",
                                                    direction));

  // A slow link would reach the largest size, and an added latency the smallest.
  const bool is_local = is_latency ? band.first > 0 : band.last + 1 < common.after.size();
  if (is_local && common.after[band.first].choice.text().empty()) cause.advice += fmt::format(" {}", tuning_advice);
  return cause;
}

Cause cause_of_dip(const Measurement& setup, const Curve& curve, const Dip& dip, const std::optional<Links>& links) {
  const Point& point = curve[dip.deepest];
  const Point& witness = curve[dip.excess.witness];
  const std::string what =
      fmt::format("{} {} than {}", format_size(point.size),
                  witness.size > point.size ? "takes longer" : "gets less bandwidth", format_size(witness.size));
  if (point.choice.differs_from(witness.choice)) {
    return {Layer::choice,
            fmt::format("{}, with {} instead of {}.", what, describe(point.choice), describe(witness.choice)),
            "Force the other choice at this size; if it is faster, the threshold between them is misplaced."};
  }
  Cause cause = dip.deepest < latency_bound_points(curve) ? latency_cause(what + ".") : link_cause(setup, links, what);
  if (point.choice.text().empty()) cause.advice = fmt::format("{} {}", tuning_advice, cause.advice);
  return cause;
}

void cross_check_network(std::vector<ComparedSeries>& all) {
  for (ComparedSeries& series : all) {
    for (Finding& finding : series.findings) {
      if (finding.kind != Kind::regression || finding.cause.layer != Layer::network) continue;
      if (const ComparedSeries* control = control_of(series.setup, finding, all)) cross_check(finding, *control);
    }
  }
}

}  // namespace tutti::regression
