#include "runtime/launcher.hpp"

#include <bit>

namespace tutti {
namespace {

kernels::Scaling scaling_of(const Request& request, bool rounds_once) {
  const Call& call = request.call;
  if (request.scale) return kernels::Scaling::multiplied;
  const bool divides_first =
      reduces(call.collective) && call.op == ReduceOp::avg && is_floating(call.type) && !rounds_once;
  return divides_first ? kernels::Scaling::divided : kernels::Scaling::none;
}

}  // namespace

Launcher::Launcher(Backend& backend, const Roster& roster, const InboxLayout& layout, Transports& transports,
                   Multicast& multicast, const DirectAccess& direct)
    : backend_(backend),
      roster_(roster),
      layout_(layout),
      transports_(transports),
      multicast_(multicast),
      direct_(direct),
      programs_(backend, roster.rank(),
                [this](Protocol protocol, int peer, bool incoming) {
                  const kernels::Mailboxes& boxes = transports_.mailboxes(peer);
                  return (incoming ? boxes.incoming : boxes.outgoing) + site_for(protocol).fifos.slots;
                }),
      hops_(backend, transports, site_for(Protocol::ll), rings_for(Protocol::ll)) {}

kernels::Arithmetic Launcher::arithmetic_of(const Request& request) const {
  const Scale scale = request.scale.value_or(Scale{});
  return {.factor = scale.bits,
          .factor_address = static_cast<const std::byte*>(scale.on_device),
          .ranks = static_cast<std::uint32_t>(roster_.ranks()),
          .type = request.call.type,
          .op = request.call.op,
          .scaling = scaling_of(request, roster_.is_reproducible())};
}

// A rank that offers no window makes all of them stage the call. Its factor, for one, is known to no other rank.
kernels::DirectLaunch Launcher::direct_launch_for(const Request& request, const Planner::Plan& plan) const {
  if (plan.direct == nullptr) return {};
  kernels::DirectLaunch direct{plan.direct_slicing, direct_.table(), plan.program->first_direct_vector, {}, {}};
  const Call& call = request.call;
  const bool reads = call.has_input(roster_.rank());
  const bool writes = call.has_output(roster_.rank());
  const auto input = std::bit_cast<std::uintptr_t>(request.input);
  const auto output = std::bit_cast<std::uintptr_t>(request.output);
  const bool in_place = reads && writes && input < output + call.output_bytes(roster_.ranks()) &&
                        output < input + call.input_bytes(roster_.ranks());
  if (request.scale || (in_place && !plan.direct->works_in_place)) return direct;

  // For a buffer that it does not use, a rank can only guess which window the others name.
  direct.input = direct_.window_of(request.input, reads ? call.input_bytes(roster_.ranks()) : 1);
  direct.output = direct_.window_of(request.output, writes ? call.output_bytes(roster_.ranks()) : 1);
  if (!reads && direct.input == kernels::no_window) direct.input = direct.output;
  if (!writes && direct.output == kernels::no_window) direct.output = direct.input;
  return direct;
}

kernels::Launch Launcher::launch_for(const Request& request, const Planner::Plan& plan) const {
  constexpr auto simple = static_cast<std::size_t>(Protocol::simple);
  static const ProgramTable::Entry in_a_switch;
  const ProgramTable::Entry& program = plan.program == nullptr ? in_a_switch : *plan.program;
  return {.site = site_for(Protocol::simple),
          .input = request.call.has_input(roster_.rank()) ? static_cast<const std::byte*>(request.input) : nullptr,
          .output = request.call.has_output(roster_.rank()) ? static_cast<std::byte*>(request.output) : nullptr,
          .scratch = transports_.inbox().address() + layout_.scratch[simple],
          .programs = program.programs,
          .slicing = plan.slicing,
          .arithmetic = arithmetic_of(request),
          .direct = direct_launch_for(request, plan),
          .scratch_bytes = layout_.scratch_bytes[simple],
          .part_bytes = frame_of(Protocol::simple).wire_bytes(plan.slicing.slice_bytes),
          .program_vectors = program.vectors,
          .variants = program.variants,
          .signature = signature_for(plan)};
}

void Launcher::queue_hop(const Request& request, const Planner::Plan& plan) {
  const Call& call = request.call;
  const Slicing& slicing = plan.slicing;
  kernels::HopCall hop{};
  hop.input = static_cast<const std::byte*>(request.input);
  hop.output = static_cast<std::byte*>(request.output);
  hop.arithmetic = arithmetic_of(request);
  hop.shape = plan.program->hop;
  hop.total_bytes = hop.shape.hops() == 1 ? UINT32_MAX : static_cast<std::uint32_t>(slicing.total_bytes);
  hop.block_bytes = static_cast<std::uint32_t>(slicing.length_of(0));
  hop.piece_bytes = slicing.slice_bytes;
  hop.part_units = plan.part_units;
  hop.signature = signature_for(plan);
  hops_.add(hop, call.has_input(roster_.rank()) ? call.input_bytes(roster_.ranks()) : 0,
            call.has_output(roster_.rank()) ? call.output_bytes(roster_.ranks()) : 0, request.stream);
  hops_.mark(mark_);
}

void Launcher::launch_lines(const Request& request, const Planner::Plan& plan) {
  const Protocol protocol = plan.choice.protocol;
  const auto index = static_cast<std::size_t>(protocol);
  const ProgramTable::Entry& program = *plan.program;
  const kernels::Rings rings = rings_for(protocol);
  const kernels::LineLaunch launch{.site = site_for(protocol),
                                   .rings = rings,
                                   .input = static_cast<const std::byte*>(request.input),
                                   .output = static_cast<std::byte*>(request.output),
                                   .scratch = transports_.inbox().address() + layout_.scratch[index],
                                   .programs = reinterpret_cast<const kernels::LineWave*>(program.programs),
                                   .slicing = plan.slicing,
                                   .arithmetic = arithmetic_of(request),
                                   .scratch_bytes = layout_.scratch_bytes[index],
                                   .signature = signature_for(plan),
                                   .pieces = static_cast<std::uint32_t>(plan.slicing.pieces()),
                                   .phase_pieces = rings.longest_phase() / plan.piece_units,
                                   .part_units = plan.part_units,
                                   .piece_units = plan.piece_units,
                                   .program_vectors = program.vectors,
                                   .variants = program.variants};
  backend_.launch(launch, protocol, std::min({launch.slicing.channels, launch.pieces, launch.phase_pieces}),
                  Bytes{program.most_lanes} * std::bit_ceil(plan.part_units), request.stream);
}

void Launcher::launch(const Request& request, Planner::Plan& plan, std::uint32_t mark, bool is_alone) {
  mark_ = mark;
  const Choice& choice = plan.choice;
  const bool in_a_switch = choice.algorithm->needs == Needs::nvswitch;
  if (!in_a_switch && plan.program == nullptr)
    plan.program = &programs_.entry(*plan.schedule, choice.protocol, plan.direct);
  // A program has a thread for each lane, which serves a lone call among many ranks better than a loop over them.
  const bool has_many_ranks =
      !backend_.launch_blocks() && roster_.ranks() > static_cast<int>(kernels::max_lone_hop_ranks);
  if (plan.hops && !(is_alone && has_many_ranks)) return queue_hop(request, plan);

  hops_.flush();
  if (choice.protocol != Protocol::simple) return launch_lines(request, plan);
  const kernels::Launch launch = launch_for(request, plan);
  if (in_a_switch) return multicast_.launch(launch, *plan.schedule, request.call.type, request.stream);
  transports_.prepare(plan.program->peers);
  const std::uint32_t longest = std::max(launch.part_bytes, launch.direct.slicing.slice_bytes);
  backend_.launch(launch, Bytes{plan.program->most_lanes} * std::bit_ceil(longest) / sizeof(kernels::Vector),
                  request.stream);
}

}  // namespace tutti
