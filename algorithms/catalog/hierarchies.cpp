#include <algorithm>
#include <array>

#include "algorithms/catalog/flat.hpp"
#include "algorithms/catalog/grid.hpp"

// One flat algorithm reduce-scatters within each NVLink domain, another runs on each rail, and the first then
// all-gathers. Each NIC carries only its rank's share of the buffer, and no message changes rails.
//
//   domain 0   a ─ b ─ c      rows: the local algorithm
//              │   │   │
//   domain 1   d ─ e ─ f      columns: the rail algorithm
namespace tutti::catalog {
namespace {

using enum Buffer;
using Flat = Program (*)(const Role&);

void replace(std::vector<Step>& steps, Buffer Step::*side, Buffer from, Buffer to) {
  for (Step& step : steps) {
    if (step.*side == from) step.*side = to;
  }
}

class Hierarchy {
 public:
  Hierarchy(const Role& me, Flat local, Flat rail) : me_(me), grid_(me), local_(local), rail_(rail) {
    if (me.is_switch()) grid_.column = me.position - me.ranks - me.domains();
  }

  [[nodiscard]] Program program() const {
    const Collective collective = me_.collective;
    if (grid_.height == 1) return local_(me_);
    Program rail = on_rail();
    const int blocks = grid_.width * rail.blocks;
    if (grid_.width == 1 || me_.is_switch()) return {blocks, rail.steps};

    // What the flat algorithms take for their input and output is, between them, a store of partial results.
    const Buffer store = collective == Collective::reduce_scatter ? scratch : output;
    Steps steps;
    if (collective != Collective::all_gather) {
      steps = in_domain(Collective::reduce_scatter, rail.blocks, 0);
      replace(steps, &Step::write, output, store);
      replace(rail.steps, &Step::read, input, store);
    }
    steps.insert(steps.end(), rail.steps.begin(), rail.steps.end());
    if (collective != Collective::reduce_scatter) {
      Steps gather = in_domain(Collective::all_gather, rail.blocks, std::ranges::max(rail.steps, {}, &Step::lag).lag);
      replace(gather, &Step::read, input, output);
      steps.insert(steps.end(), gather.begin(), gather.end());
    }
    return {blocks, std::move(steps)};
  }

 private:
  using Steps = std::vector<Step>;

  [[nodiscard]] Program flat(Flat algorithm, Collective collective, int ranks, int position) const {
    const std::array<int, 2> one_domain = {0, ranks};
    return algorithm({collective, ranks, position, 0, me_.shape, one_domain});
  }

  [[nodiscard]] Program on_rail() const {
    Program program = flat(rail_, me_.collective, grid_.height, me_.is_switch() ? grid_.height : grid_.row);
    for (Step& step : program.steps) {
      step.peers_on = grid_.own_column();
      step.blocks_on = {grid_.column, grid_.width, program.blocks};
      step.switch_index = me_.domains() + grid_.column;
    }
    return program;
  }

  /// Each message carries all of a rail's blocks.
  [[nodiscard]] Steps in_domain(Collective collective, int rail_blocks, int lag) const {
    Steps steps = flat(local_, collective, grid_.width, grid_.column).steps;
    for (Step& step : steps) {
      step.lag = lag;  // Both phases share FIFOs, which have no room for further lags.
      step.completes = false;
      step.peers_on = grid_.own_row();
      step.blocks_on = {0, 1, grid_.width};
      if (rail_blocks == 1) continue;
      step.parts = rail_blocks;
      step.part_pitch = grid_.width;
    }
    return steps;
  }

  const Role& me_;
  Grid grid_;
  Flat local_;
  Flat rail_;
};

template <Algorithm (*Local)(), Algorithm (*Rail)()>
Program composed(const Role& me) {
  static const Flat local = Local().program;
  static const Flat rail = Rail().program;
  const bool is_nvswitch = me.is_switch() && me.position - me.ranks < me.domains();
  return is_nvswitch ? Program{} : Hierarchy(me, local, rail).program();
}

/// The network's switches add up what every rank sends, and send the sum back to all.
Algorithm in_network() {
  return {.name = "", .collectives = {}, .program = [](const Role& me) -> Program {
            const Peers the_switch{.is_switch = true};
            if (me.is_switch()) return {1, {{.from = {me.everyone()}, .completes = true, .to = {me.everyone()}}}};
            return {1, {{.read = input, .to = {the_switch}}, {.lag = 2, .from = {the_switch}, .write = output}}};
          }};
}

std::string_view needs_equal_domains(const Role& job) {
  const bool equal = job.domains() > 1 && Grid(job).height == job.domains();
  return equal ? "" : "needs two or more NVLink domains of one size";
}

}  // namespace

Algorithm hierarchical_tree() {
  return {.name = "hierarchical_tree",
          .collectives = {Collective::all_reduce},
          .program = composed<one_shot, tree>,
          .shapes = 2};
}

Algorithm hierarchical_pat() {
  using enum Collective;
  return {.name = "hierarchical_pat",
          .collectives = {all_reduce, all_gather, reduce_scatter},
          .program = composed<one_shot, pat>,
          .kind_of = all_alike};
}

Algorithm sharp() {
  return {.name = "sharp",
          .collectives = {Collective::all_reduce},
          .program = composed<one_shot, in_network>,
          .needs = Needs::network,
          .objection = needs_equal_domains};
}

}  // namespace tutti::catalog
