#include "algorithms/catalog/family.hpp"

// The NVSwitch reduces every rank's buffer and hands each block to its owner. The owner gives it back, and the
// switch multicasts it. A port carries the buffer about once each way, where a ring needs twice.
//
//   0 ─┐             ┌─► owner ─┐             ┌─► 0
//   1 ─┼─► switch ───┤          ├─► switch ───┼─► 1
//   2 ─┘   (reduce)  └─► owner ─┘  (multicast)└─► 2
//
// With several NVLink domains, a block's owners first reduce it along a double binary tree.
namespace tutti::catalog {
namespace {

using enum Buffer;

constexpr int most_owners = 32;
constexpr Walk every_block{.part_stride = 1};
constexpr Peers the_switch{.is_switch = true};

class Domain {
 public:
  explicit Domain(const Role& me)
      : me_(me),
        index_(me.is_switch() ? me.position - me.ranks : me.domain_of(me.position)),
        start_(me.domain_starts[index_]),
        owners_(me.collective == Collective::all_reduce ? std::min(me.smallest_domain, most_owners) : me.ranks),
        reduces_(me.collective != Collective::all_gather),
        gathers_(me.collective != Collective::reduce_scatter) {
    const auto same = [](int domain) { return domain; };
    const int depth = depth_in(index_, [&](int of) { return double_tree_family(of, me.domains(), me.shape, same); });
    return_lag_ = reduces_ ? 1 + 2 * depth : 0;
  }

  [[nodiscard]] Program program() const {
    std::vector<Step> steps = me_.is_switch() ? switch_steps() : rank_steps();
    for (Step& step : steps) step.switch_index = index_;
    return {owners_, std::move(steps)};
  }

 private:
  [[nodiscard]] std::vector<Step> switch_steps() const {
    const Peers all{{start_}, me_.domain_starts[index_ + 1] - start_};
    const Peers owner{{start_, 1}};
    const Step whole{.parts = owners_, .block = every_block};
    const Step each{.turns = owners_, .together = true, .block = {.stride = 1}};
    const auto moving = [](Step step, PeerList from, PeerList to) {
      step.read = from.empty() ? scratch : none;
      step.write = to.empty() ? scratch : none;
      step.from = std::move(from);
      step.to = std::move(to);
      return step;
    };
    std::vector<Step> steps;
    if (reduces_) {
      steps = {moving(whole, {all}, {}), moving(each, {}, {owner})};
      steps.front().completes = me_.domains() == 1;
    }
    if (!gathers_) return steps;
    for (Step step : {moving(each, {owner}, {}), moving(whole, {}, {all})}) {
      step.lag = return_lag_;
      step.crew = Crew::inbound;
      steps.push_back(step);
    }
    return steps;
  }

  [[nodiscard]] std::vector<Step> rank_steps() const {
    const Walk own{me_.position - start_};
    std::vector<Step> steps = {{.parts = owners_, .block = every_block, .read = input, .to = {the_switch}}};
    if (!gathers_) {
      steps.push_back({.lag = 1, .block = own, .from = {the_switch}, .write = output});
      return steps;
    }
    if (!reduces_) {
      steps = {{.block = own, .read = input, .to = {the_switch}}};
    } else if (own.start < owners_) {
      add_owners_steps(own, steps);
    }
    steps.push_back({.parts = owners_,
                     .lag = return_lag_ + 1,
                     .block = every_block,
                     .from = {the_switch},
                     .write = output,
                     .crew = Crew::third});
    return steps;
  }

  void add_owners_steps(Walk own, std::vector<Step>& steps) const {
    const Family family = double_tree_family(index_, me_.domains(), me_.shape,
                                             [&](int domain) { return me_.domain_starts[domain] + own.start; });
    PeerList below = family.below();
    below.push_back(the_switch);
    const bool top = !family.parent;
    steps.push_back({.lag = 1,
                     .block = own,
                     .from = below,
                     .completes = top && me_.domains() > 1,
                     .to = top ? below : family.above()});
    if (top) return;
    steps.push_back({.lag = return_lag_, .block = own, .from = family.above(), .to = below, .crew = Crew::inbound});
  }

  const Role& me_;
  int index_;
  int start_;
  int owners_;
  bool reduces_;
  bool gathers_;
  int return_lag_ = 0;  // The rounds until a block is back with the switch.
};

Program program(const Role& me) {
  return Domain(me).program();
}

}  // namespace

Algorithm nvls() {
  using enum Collective;
  return {.name = "nvls",
          .collectives = {all_reduce, all_gather, reduce_scatter},
          .program = program,
          .needs = Needs::nvswitch,
          .objection = [](const Role& job) -> std::string_view {
            return job.domains() == 1 ? "" : "works within one NVLink domain";
          }};
}

Algorithm nvls_tree() {
  return {.name = "nvls_tree",
          .collectives = {Collective::all_reduce},
          .program = program,
          .shapes = 2,
          .needs = Needs::nvswitch,
          .objection = [](const Role& job) -> std::string_view {
            return job.domains() > 1 ? "" : "needs two or more NVLink domains";
          }};
}

}  // namespace tutti::catalog
