#include <algorithm>
#include <array>

#include "kernels/move.hpp"
#include "kernels/mover.hpp"

// A core gains from long runs, which the C library and the compiler turn into its widest instructions.
namespace tutti::kernels {
namespace {

/// Stays in the first cache while each sink gets a copy.
constexpr std::uint32_t run_bytes = 8 << 10;

using Pack = std::array<std::byte, 128>;

[[gnu::noinline]] void move_in_tiles(const Arithmetic& arithmetic, const Work& work) {
  const Mover mover(arithmetic, work);
  mover.move_edges();
  mover.move_bodies();
}

template <class T>
void reduce_run(const Endpoint* ports, std::uint32_t sources, ReduceOp op, std::uint32_t begin, std::uint32_t end) {
  using Sum = Accumulator<T, Pack>;
  const auto load = [&](std::uint32_t source, std::uint32_t at) {
    Pack pack;
    std::memcpy(pack.data(), ports[source].address + at, sizeof pack);
    return Sum(pack);
  };
  Sum::with_operation(op, [&](auto operation) {
    for (std::uint32_t at = begin; at < end; at += sizeof(Pack)) {
      Sum sum = load(0, at);
      for (std::uint32_t source = 1; source < sources; ++source) sum.combine(load(source, at), operation);
      std::memcpy(ports[sources].address + at, sum.result().data(), sizeof(Pack));
    }
  });
}

void copy_to(const Endpoint* sinks, std::uint32_t count, const std::byte* from, std::uint32_t at, std::uint32_t bytes) {
  for (const Endpoint* sink = sinks; sink != sinks + count; ++sink) {
    if (sink->address != from) std::memmove(sink->address + at, from + at, bytes);
  }
}

void reduce_lane(const Arithmetic& arithmetic, const Work& work, const Endpoint* ports) {
  const Wave& wave = work.wave;
  const std::uint32_t whole = ports->bytes / sizeof(Pack) * sizeof(Pack);
  const Endpoint* sinks = ports + wave.sources;
  for (std::uint32_t at = 0; at < whole; at += run_bytes) {
    const std::uint32_t end = std::min(at + run_bytes, whole);
    with_element(arithmetic.type, [&]<class T>(T) { reduce_run<T>(ports, wave.sources, arithmetic.op, at, end); });
    copy_to(sinks + 1, wave.sinks - 1, sinks->address, at, end - at);
  }
  if (whole == ports->bytes) return;

  std::array<Endpoint, max_wave_ports> rest;
  for (std::uint32_t i = 0; i < wave.lane_ports(); ++i) {
    rest.at(i) = ports[i];
    rest.at(i).address += whole;
    rest.at(i).bytes -= whole;
  }
  Work lane{wave, rest.data(), work.threads, sizeof(Pack), work.routine};
  lane.wave.lanes = 1;
  move_in_tiles(arithmetic, lane);
}

void copy_wave(const Work& work) {
  for (std::uint32_t lane = 0; lane < work.wave.lanes; ++lane) {
    const Endpoint* ports = work.ports_of(lane);
    const std::uint32_t step = work.wave.sinks == 1 ? ports->bytes : 32 * run_bytes;
    for (std::uint32_t at = 0; at < ports->bytes; at += step) {
      copy_to(ports + 1, work.wave.sinks, ports->address, at, std::min(step, ports->bytes - at));
    }
  }
}

}  // namespace

void move_wave(const Arithmetic& arithmetic, const Work& work, Share /*share*/) {
  const Wave& wave = work.wave;
  if ((wave.reads_input && arithmetic.scaling != Scaling::none) || divides_last(arithmetic, wave.completes)) {
    return move_in_tiles(arithmetic, work);
  }
  if (wave.sources == 1) return copy_wave(work);
  for (std::uint32_t lane = 0; lane < wave.lanes; ++lane) reduce_lane(arithmetic, work, work.ports_of(lane));
}

}  // namespace tutti::kernels
