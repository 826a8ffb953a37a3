#include "runtime/communicator.hpp"

#include <atomic>
#include <bit>

#include "models/hash.hpp"
#include "models/names.hpp"
#include "runtime/environment.hpp"
#include "runtime/error.hpp"
#include "runtime/local_fabric.hpp"
#include "runtime/log.hpp"
#include "runtime/network/nearest_nic.hpp"
#include "runtime/parcels.hpp"

namespace tutti {
namespace {

std::uint32_t signature_of(const Call& call, const Choice& choice) {
  std::uint64_t hash = hash_of(call.collective, call.count, call.type, call.op, call.root, choice.channels);
  for (const char letter : choice.algorithm->name) hash = hash * 131 + letter;
  return static_cast<std::uint32_t>(hash);
}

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
      planner_(fabric_for(topology_, roster_, transports_, multicast_.works()), roster_, transports_.slowest()),
      programs_(*backend_, rank()) {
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
  if (disagreement.code != 0) {
    throw RuntimeError(ncclInvalidUsage,
                       "ranks {} and {} made different calls: their collective, count, type, operator, root or forced "
                       "choice differs",
                       disagreement.rank(), disagreement.peer());
  }
  if (std::atomic_ref(transports_.inbox().status()->abort).load() != 0) {
    throw RuntimeError(ncclInvalidUsage, "the communicator was aborted");
  }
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

kernels::Launch Communicator::launch_for(const Request& request, const Candidate& plan,
                                         const ProgramTable::Entry& program) const {
  const auto protocol = static_cast<std::size_t>(plan.choice.protocol);
  const Scale scale = request.scale.value_or(Scale{});
  return {.site = site_for(protocol),
          .input = static_cast<const std::byte*>(request.input),
          .output = static_cast<std::byte*>(request.output),
          .scratch = transports_.inbox().address() + layout_.scratch[protocol],
          .programs = program.programs,
          .slicing = plan.slicing,
          .factor = scale.bits,
          .factor_address = static_cast<const std::byte*>(scale.on_device),
          .scratch_bytes = layout_.scratch_bytes[protocol],
          .part_bytes = frame_of(plan.choice.protocol).wire_bytes(plan.slicing.slice_bytes),
          .program_vectors = program.vectors,
          .variants = program.variants,
          .signature = signature_of(request.call, plan.choice),
          .op = request.call.op,
          .scaling = scaling_of(request, roster_.is_reproducible())};
}

void Communicator::run(const Request& request) {
  const Call& call = request.call;
  const std::lock_guard lock(calling_);
  check_health();
  if (call.count == 0) return;

  const std::optional<Planner::Plan> plan = planner_.plan(call);
  if (!plan) {
    last_choice_.reset();
    return launch_parcels(transfers_of(request, rank(), ranks()));
  }
  const Choice& choice = last_choice_.emplace(plan->candidate.choice);
  log(Subsystem::tuning, "rank {}: {} of {} bytes runs as {} with {} on {} channels", rank(), name_of(call.collective),
      call.size(ranks()), choice.algorithm->name, name_of(choice.protocol), choice.channels);
  if (choice.algorithm->needs == Needs::nvswitch) {
    multicast_.launch(launch_for(request, plan->candidate, {}), *plan->schedule, call.type, request.stream);
    if (launch_blocks()) check_health();
    return;
  }
  const ProgramTable::Entry& program = programs_.entry(*plan->schedule);
  transports_.prepare(program.peers);
  const kernels::Launch launch = launch_for(request, plan->candidate, program);
  const std::uint32_t units = launch.part_bytes / frame_of(choice.protocol).wire * 8;
  backend_->launch(launch, call.type, choice.protocol, program.most_lanes * std::bit_ceil(units), request.stream);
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
  kernels::Exchange<kernels::max_parcels> exchange;
  exchange.site = site_for(parcel_fifos);
  for (const Batch& batch : pack_parcels(transfers, exchange.site, launch_blocks() ? 1 : max_channels())) {
    for (const kernels::Parcel& parcel : batch.parcels) transports_.prepare(std::array<int, 1>{parcel.peer});
    exchange.count = static_cast<std::uint32_t>(batch.parcels.size());
    std::ranges::copy(batch.parcels, exchange.parcels);
    backend_->launch(exchange, batch.blocks, transfers.front().stream);
    if (launch_blocks()) check_health();
  }
}

Seconds Communicator::estimate(const Request& request) {
  const std::lock_guard lock(calling_);
  return planner_.estimate(request.call);
}

void Communicator::abort() {
  aborted_ = true;
  std::atomic_ref(transports_.inbox().status()->abort).store(1);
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

Bytes Communicator::bytes_sent(int peer) {
  if (peer < 0 || peer >= ranks()) throw RuntimeError(ncclInvalidArgument, "there is no rank {}", peer);
  const std::lock_guard lock(calling_);
  Bytes total = 0;
  for (std::size_t set = 0; set < fifo_set_count; ++set) {
    const kernels::Site site = site_for(set);
    for (std::uint32_t fifo = 0; fifo < site.fifos.count; ++fifo) {
      Bytes sent = 0;
      backend_->copy(&sent, &site.counters[fifo * ranks() + peer].bytes_sent, sizeof sent);
      total += sent;
    }
  }
  return total;
}

}  // namespace tutti
