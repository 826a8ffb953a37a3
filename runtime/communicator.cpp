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

Communicator::Communicator(std::unique_ptr<Backend> backend, std::unique_ptr<Bootstrap> bootstrap,
                           const CommunicatorOptions& options)
    : bootstrap_(std::move(bootstrap)),
      backend_(std::move(backend)),
      roster_(*bootstrap_, backend_->info(), options, own_table_.digest()),
      tuning_(own_table_, roster_),
      topology_(topology_for(roster_)),
      layout_(roster_, topology_.library),
      transports_(*bootstrap_, *backend_, roster_, layout_),
      multicast_(*bootstrap_, *backend_, roster_, transports_.slowest(), topology_.library, transports_.site_for(0)),
      direct_(*bootstrap_, *backend_, roster_, transports_, layout_),
      planner_(fabric_for(topology_, roster_, transports_, multicast_.works()), roster_, tuning_),
      launcher_(*backend_, roster_, layout_, transports_, multicast_, direct_),
      packer_(transports_.site_for(parcel_fifos), layout_.parcel_lines, transports_, direct_, layout_.most_blocks) {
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

void Communicator::launch(const Request& request, bool is_alone) {
  const Call& call = request.call;
  Planner::Plan* plan = planner_.plan(call);
  if (plan == nullptr) {
    last_choice_.reset();
    launcher_.flush();
    return launch_parcels(transfers_of(request, rank(), ranks()));
  }
  const Choice& choice = last_choice_.emplace(plan->choice);
  if (is_logged(Subsystem::tuning)) {
    log(Subsystem::tuning, "rank {}: {} of {} bytes runs as {} with {} on {} channels{}{}: {}", rank(),
        name_of(call.collective), call.size(ranks()), choice.algorithm->name, name_of(choice.protocol), choice.channels,
        choice.chunk == 0 ? "" : " in chunks of " + format_size(choice.chunk),
        plan->direct == nullptr ? "" : ", directly if all buffers allow", planner_.reason_for(*plan));
  }
  launcher_.launch(request, *plan, is_alone);
}

void Communicator::run(std::span<const Request> requests) {
  const std::lock_guard lock(calling_);
  launcher_.clear();
  for (const Request& request : requests) {
    check_health();
    if (request.call.count > 0) launch(request, requests.size() == 1);
  }
  launcher_.flush();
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
    const kernels::Site site = transports_.site_for(set);
    for (std::uint32_t fifo = 0; fifo < site.fifos.count; ++fifo) {
      Bytes sent = 0;
      backend_->copy(&sent, &(site.counters[fifo * ranks() + peer].*which), sizeof sent);
      total += sent;
    }
  }
  return total;
}

}  // namespace tutti
