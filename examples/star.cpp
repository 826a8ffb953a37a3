// A new algorithm: every rank sends its data to a hub, which adds it up and sends the sum back.
// To make it part of Tutti, move star() to algorithms/catalog/ and add `entry(star)` to algorithms/registry.cpp.
#include <fmt/core.h>

#include "algorithms/verifier.hpp"
#include "models/topology_file.hpp"
#include "sim/prediction.hpp"

namespace tutti::catalog {

Algorithm star() {
  const auto program = [](const Role& me) -> Program {
    using enum Buffer;
    const Peers hub{{0}};
    if (me.position == 0) {
      return {1, {{.read = input, .from = {me.everyone()}, .completes = true, .write = output, .to = {me.everyone()}}}};
    }
    // The lag lets a rank send its next slice while this one's sum is on its way.
    return {1, {{.read = input, .to = {hub}}, {.lag = 1, .from = {hub}, .write = output}}};
  };
  return {.name = "star", .collectives = {Collective::all_reduce}, .program = program};
}

}  // namespace tutti::catalog

int main() {
  using namespace tutti;
  const Algorithm star = catalog::star();
  const Topology topology = load_topology("hgx-h100");
  const Fabric fabric(topology, place(topology, {.gpus = 8}));

  if (const auto fault = find_fault(Schedule(star, Collective::all_reduce, Layout::of(fabric)))) {
    fmt::print(stderr, "{}\n", *fault);
    return 1;
  }
  for (const Prediction& prediction : predict(fabric, {{Collective::all_reduce}, {1 << 10, 1 << 20}, {&star}})) {
    fmt::print("{}: {:.1f} us\n", format_size(prediction.size), Microseconds(prediction.time).count());
  }
}
