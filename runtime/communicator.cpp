#include "runtime/communicator.hpp"

#include <atomic>
#include <bit>

#include "models/names.hpp"
#include "runtime/environment.hpp"
#include "runtime/error.hpp"
#include "runtime/local_fabric.hpp"
#include "runtime/log.hpp"
#include "runtime/network/nearest_nic.hpp"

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

Communicator::Communicator(std::unique_ptr<Backend> backend, std::unique_ptr<Bootstrap> bootstrap,
                           const CommunicatorOptions& options)
    : bootstrap_(std::move(bootstrap)),
      backend_(std::move(backend)),
      roster_(*bootstrap_, backend_->info(), options),
      topology_(topology_for(roster_)),
      layout_(roster_, topology_.library),
      transports_(*bootstrap_, *backend_, roster_, layout_),
      multicast_(*bootstrap_, *backend_, roster_, transports_.slowest(), topology_.library, site_for(0)),
      direct_(*bootstrap_, *backend_, roster_, transports_, layout_),
      planner_(fabric_for(topology_, roster_, transports_, multicast_.works()), roster_, transports_.slowest(),
               rings_for(Protocol::ll).longest_phase(), backend_->limits()),
      programs_(*backend_, rank(),
                [this](Protocol protocol, int peer, bool incoming) {
                  const kernels::Mailboxes& boxes = transports_.mailboxes(peer);
                  return (incoming ? boxes.incoming : boxes.outgoing) +
                         layout_.fifos.at(static_cast<std::size_t>(protocol)).slots;
                }),
      hops_(*backend_, transports_, site_for(static_cast<std::size_t>(Protocol::ll)), rings_for(Protocol::ll)),
      packer_(site_for(parcel_fifos), layout_.parcel_lines, transports_, direct_, most_blocks()) {
  if (direct_.is_possible()) planner_.allow_direct_calls();
  report_ignored_variables();
  if (rank() == 0) dump_topology_if_asked();
  bootstrap_->barrier();  // Set-up may wait for the whole GPU, so no rank launches before all are through.
  log(Subsystem::init, "communicator {:016x}: rank {} of {} is ready on {}, with up to {} channels",
      bootstrap_->job_id(), rank(), ranks(),
      device() < 0 ? "the host" : fmt::format("GPU {} ({})", device(), roster_[rank()].device.bus_id.data()),
      max_channels());
}

Communicator::~Communicator() {
  try {
    finish();
  } catch (const RuntimeError&) {  // The GPU has failed, so nothing is running.
  }
}

void Communicator::check(const Request& request) {
  const Call& call = request.call;
  if (call.root < 0 || call.root >= ranks()) {
    throw RuntimeError(ncclInvalidArgument, "root {} is not one of {} ranks", call.root, ranks());
  }
  if (call.count > max_message_bytes / size_of(call.type)) {
    throw RuntimeError(ncclInvalidArgument, "{} elements are past the limit of {}", call.count,
                       format_size(max_message_bytes));
  }
  const bool reads = call.has_input(rank());
  const bool writes = call.has_output(rank());
  if (call.count > 0 && ((reads && request.input == nullptr) || (writes && request.output == nullptr))) {
    throw RuntimeError(ncclInvalidArgument, "{} on rank {} was given a null buffer", name_of(call.collective), rank());
  }
  const auto is_askew = [&](const void* buffer) {
    return std::bit_cast<std::uintptr_t>(buffer) % size_of(call.type) != 0;
  };
  if (call.count > 0 && ((reads && is_askew(request.input)) || (writes && is_askew(request.output)))) {
    throw RuntimeError(ncclInvalidArgument, "a buffer of {} must be aligned to {} bytes", name_of(call.type),
                       size_of(call.type));
  }
  if (!has_forced_algorithm_ && !roster_.is_reproducible()) return;
  const std::lock_guard lock(calling_);
  planner_.plan(call);
}

void Communicator::check_health() const {
  const kernels::Disagreement disagreement{std::atomic_ref(transports_.inbox().status()->disagreement.code).load()};
  const bool is_abandoned = disagreement.peer() == kernels::Disagreement::nobody;
  if (disagreement.code != 0 && !is_abandoned) {
    throw RuntimeError(ncclInvalidUsage,
                       "ranks {} and {} made different calls: their collective, count, type, operator, root or forced "
                       "choice differs",
                       disagreement.rank(), disagreement.peer());
  }
  if (std::atomic_ref(transports_.inbox().status()->abort).load() != 0) {
    throw RuntimeError(ncclInvalidUsage, "the communicator was aborted");
  }
  if (is_abandoned)
    throw RuntimeError(ncclRemoteError, "rank {} was aborted in the middle of a call", disagreement.rank());
  if (const std::optional<int> peer = transports_.failed_peer()) {
    throw RuntimeError(ncclRemoteError, "rank {} has lost its connection to rank {}", rank(), *peer);
  }
}

kernels::Site Communicator::site_for(std::size_t fifo_set) const {
  std::byte* inbox = transports_.inbox().address();
  return {.header = reinterpret_cast<kernels::InboxHeader*>(inbox),
          .headers = reinterpret_cast<kernels::InboxHeader* const*>(inbox + layout_.header_table),
          .status = transports_.inbox().status(),
          .mailboxes = reinterpret_cast<const kernels::Mailboxes*>(inbox + layout_.mailbox_table),
          .counters = reinterpret_cast<kernels::Counters*>(inbox + layout_.counters[fifo_set]),
          .fifos = layout_.fifos[fifo_set],
          .rank = static_cast<std::uint32_t>(rank()),
          .ranks = static_cast<std::uint32_t>(ranks())};
}

kernels::Rings Communicator::rings_for(Protocol protocol) const {
  std::byte* inbox = transports_.inbox().address();
  const auto index = static_cast<std::size_t>(protocol);
  return {reinterpret_cast<kernels::RingPosition*>(inbox + layout_.ring_positions[index]),
          reinterpret_cast<kernels::RingNotes*>(inbox + layout_.ring_notes[index]), layout_.ring_units, most_blocks()};
}

kernels::Arithmetic Communicator::arithmetic_of(const Request& request) const {
  const Scale scale = request.scale.value_or(Scale{});
  return {.factor = scale.bits,
          .factor_address = static_cast<const std::byte*>(scale.on_device),
          .ranks = static_cast<std::uint32_t>(ranks()),
          .type = request.call.type,
          .op = request.call.op,
          .scaling = scaling_of(request, roster_.is_reproducible())};
}

// A rank that offers no window makes all of them stage the call. Its factor, for one, is known to no other rank.
kernels::DirectLaunch Communicator::direct_launch_for(const Request& request, const Planner::Plan& plan) const {
  if (plan.direct == nullptr) return {};
  kernels::DirectLaunch direct{plan.direct_slicing, direct_.table(), plan.program->first_direct_vector, {}, {}};
  const Call& call = request.call;
  const bool reads = call.has_input(rank());
  const bool writes = call.has_output(rank());
  const auto input = std::bit_cast<std::uintptr_t>(request.input);
  const auto output = std::bit_cast<std::uintptr_t>(request.output);
  const bool in_place =
      reads && writes && input < output + call.output_bytes(ranks()) && output < input + call.input_bytes(ranks());
  if (request.scale || (in_place && !plan.direct->works_in_place)) return direct;

  // For a buffer that it does not use, a rank can only guess which window the others name.
  direct.input = direct_.window_of(request.input, reads ? call.input_bytes(ranks()) : 1);
  direct.output = direct_.window_of(request.output, writes ? call.output_bytes(ranks()) : 1);
  if (!reads && direct.input == kernels::no_window) direct.input = direct.output;
  if (!writes && direct.output == kernels::no_window) direct.output = direct.input;
  return direct;
}

kernels::Launch Communicator::launch_for(const Request& request, const Planner::Plan& plan) const {
  constexpr auto simple = static_cast<std::size_t>(Protocol::simple);
  static const ProgramTable::Entry in_a_switch;
  const ProgramTable::Entry& program = plan.program == nullptr ? in_a_switch : *plan.program;
  return {.site = site_for(simple),
          .input = request.call.has_input(rank()) ? static_cast<const std::byte*>(request.input) : nullptr,
          .output = request.call.has_output(rank()) ? static_cast<std::byte*>(request.output) : nullptr,
          .scratch = transports_.inbox().address() + layout_.scratch[simple],
          .programs = program.programs,
          .slicing = plan.candidate.slicing,
          .arithmetic = arithmetic_of(request),
          .direct = direct_launch_for(request, plan),
          .scratch_bytes = layout_.scratch_bytes[simple],
          .part_bytes = frame_of(Protocol::simple).wire_bytes(plan.candidate.slicing.slice_bytes),
          .program_vectors = program.vectors,
          .variants = program.variants,
          .signature = plan.signature};
}

void Communicator::queue_hop(const Request& request, const Planner::Plan& plan) {
  const Call& call = request.call;
  const Slicing& slicing = plan.candidate.slicing;
  kernels::HopCall hop{};
  hop.input = static_cast<const std::byte*>(request.input);
  hop.output = static_cast<std::byte*>(request.output);
  hop.arithmetic = arithmetic_of(request);
  hop.shape = plan.program->hop;
  hop.total_bytes = hop.shape.hops() == 1 ? UINT32_MAX : static_cast<std::uint32_t>(slicing.total_bytes);
  hop.block_bytes = static_cast<std::uint32_t>(slicing.length_of(0));
  hop.piece_bytes = slicing.slice_bytes;
  hop.part_units = plan.part_units;
  hop.signature = plan.signature;
  hops_.add(hop, call.has_input(rank()) ? call.input_bytes(ranks()) : 0,
            call.has_output(rank()) ? call.output_bytes(ranks()) : 0, request.stream);
}

void Communicator::launch_lines(const Request& request, const Planner::Plan& plan) {
  const Protocol protocol = plan.candidate.choice.protocol;
  const auto index = static_cast<std::size_t>(protocol);
  const ProgramTable::Entry& program = *plan.program;
  const kernels::Rings rings = rings_for(protocol);
  const kernels::LineLaunch launch{.site = site_for(index),
                                   .rings = rings,
                                   .input = static_cast<const std::byte*>(request.input),
                                   .output = static_cast<std::byte*>(request.output),
                                   .scratch = transports_.inbox().address() + layout_.scratch[index],
                                   .programs = reinterpret_cast<const kernels::LineWave*>(program.programs),
                                   .slicing = plan.candidate.slicing,
                                   .arithmetic = arithmetic_of(request),
                                   .scratch_bytes = layout_.scratch_bytes[index],
                                   .signature = plan.signature,
                                   .pieces = static_cast<std::uint32_t>(plan.candidate.slicing.pieces()),
                                   .phase_pieces = rings.longest_phase() / plan.piece_units,
                                   .part_units = plan.part_units,
                                   .piece_units = plan.piece_units,
                                   .program_vectors = program.vectors,
                                   .variants = program.variants};
  backend_->launch(launch, protocol, std::min({launch.slicing.channels, launch.pieces, launch.phase_pieces}),
                   Bytes{program.most_lanes} * std::bit_ceil(plan.part_units), request.stream);
}

void Communicator::launch(const Request& request, bool is_alone) {
  const Call& call = request.call;
  Planner::Plan* plan = planner_.plan(call);
  if (plan == nullptr) {
    last_choice_.reset();
    hops_.flush();
    return launch_parcels(transfers_of(request, rank(), ranks()));
  }
  const Choice& choice = last_choice_.emplace(plan->candidate.choice);
  if (is_logged(Subsystem::tuning)) {
    log(Subsystem::tuning, "rank {}: {} of {} bytes runs as {} with {} on {} channels{}", rank(),
        name_of(call.collective), call.size(ranks()), choice.algorithm->name, name_of(choice.protocol), choice.channels,
        plan->direct == nullptr ? "" : ", directly if all buffers allow");
  }
  const bool in_a_switch = choice.algorithm->needs == Needs::nvswitch;
  if (!in_a_switch && plan->program == nullptr)
    plan->program = &programs_.entry(*plan->schedule, choice.protocol, plan->direct);
  // A program has a thread for each lane, which serves a lone call among many ranks better than a loop over them.
  const bool has_many_ranks = !launch_blocks() && ranks() > static_cast<int>(kernels::max_lone_hop_ranks);
  if (plan->hops && !(is_alone && has_many_ranks)) return queue_hop(request, *plan);

  hops_.flush();
  if (choice.protocol != Protocol::simple) return launch_lines(request, *plan);
  const kernels::Launch launch = launch_for(request, *plan);
  if (in_a_switch) return multicast_.launch(launch, *plan->schedule, call.type, request.stream);
  transports_.prepare(plan->program->peers);
  const std::uint32_t longest = std::max(launch.part_bytes, launch.direct.slicing.slice_bytes);
  backend_->launch(launch, Bytes{plan->program->most_lanes} * std::bit_ceil(longest) / sizeof(kernels::Vector),
                   request.stream);
}

void Communicator::run(std::span<const Request> requests) {
  const std::lock_guard lock(calling_);
  hops_.clear();
  for (const Request& request : requests) {
    check_health();
    if (request.call.count > 0) launch(request, requests.size() == 1);
  }
  hops_.flush();
  if (launch_blocks()) check_health();
}

void Communicator::check(const Transfer& transfer) const {
  if (transfer.peer < 0 || transfer.peer >= ranks()) {
    throw RuntimeError(ncclInvalidArgument, "peer {} is not one of {} ranks", transfer.peer, ranks());
  }
  if (transfer.bytes > max_message_bytes) {
    throw RuntimeError(ncclInvalidArgument, "{} bytes are past the limit of {}", transfer.bytes,
                       format_size(max_message_bytes));
  }
  if (transfer.bytes > 0 && transfer.buffer == nullptr) {
    throw RuntimeError(ncclInvalidArgument, "a {} on rank {} was given a null buffer",
                       transfer.sends ? "send" : "receive", rank());
  }
}

void Communicator::exchange(std::span<const Transfer> transfers) {
  const std::lock_guard lock(calling_);
  check_health();
  launch_parcels(transfers);
}

void Communicator::launch_parcels(std::span<const Transfer> transfers) {
  packer_.pack(transfers, [&](const kernels::Exchange<kernels::max_parcels>& exchange, std::uint32_t blocks) {
    backend_->launch(exchange, blocks, transfers.front().stream);
    if (launch_blocks()) check_health();
  });
}

kernels::Window Communicator::add_window(void* buffer, Bytes bytes) {
  const std::lock_guard lock(calling_);
  is_adding_a_window_ = true;
  check_health();
  const kernels::Window window = direct_.add_window(buffer, bytes);
  is_adding_a_window_ = false;
  if (direct_.is_possible()) planner_.allow_direct_calls();
  return window;
}

void Communicator::remove_window(kernels::Window window) {
  const std::lock_guard lock(calling_);
  backend_->drain();
  direct_.remove_window(window);
}

Seconds Communicator::estimate(const Request& request) {
  const std::lock_guard lock(calling_);
  return planner_.estimate(request.call);
}

void Communicator::abort() {
  aborted_ = true;
  std::atomic_ref(transports_.inbox().status()->abort).store(1);
  if (is_adding_a_window_) bootstrap_->cancel();
}

void Communicator::drain() {
  const std::lock_guard lock(calling_);
  backend_->drain();
}

void Communicator::finish() {
  drain();
  transports_.flush(aborted_);
}

void Communicator::force(const Constraints& constraints) {
  const std::lock_guard lock(calling_);
  planner_.force(constraints);
  has_forced_algorithm_ = constraints.algorithm != nullptr;
}

std::optional<Choice> Communicator::last_choice() {
  const std::lock_guard lock(calling_);
  return last_choice_;
}

Bytes Communicator::bytes_sent(int peer, std::uint64_t kernels::Counters::*which) {
  if (peer < 0 || peer >= ranks()) throw RuntimeError(ncclInvalidArgument, "there is no rank {}", peer);
  const std::lock_guard lock(calling_);
  Bytes total = 0;
  for (std::size_t set = 0; set < fifo_set_count; ++set) {
    const kernels::Site site = site_for(set);
    for (std::uint32_t fifo = 0; fifo < site.fifos.count; ++fifo) {
      Bytes sent = 0;
      backend_->copy(&sent, &(site.counters[fifo * ranks() + peer].*which), sizeof sent);
      total += sent;
    }
  }
  return total;
}

}  // namespace tutti
