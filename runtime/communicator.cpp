#include "runtime/communicator.hpp"

#include <atomic>
#include <bit>

#include "models/names.hpp"
#include "runtime/environment.hpp"
#include "runtime/error.hpp"
#include "runtime/local_fabric.hpp"
#include "runtime/log.hpp"
#include "runtime/network/nearest_nic.hpp"
#include "runtime/self_test.hpp"
#include "runtime/tokens/exchange.hpp"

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
      multicast_(*bootstrap_, *backend_, roster_, transports_.slowest(), topology_.library, transports_.site_for(0),
                 *transports_.inbox().status()),
      direct_(*bootstrap_, *backend_, roster_, transports_, layout_),
      planner_(fabric_for(topology_, roster_, transports_, multicast_.works()), roster_, tuning_),
      launcher_(*backend_, roster_, layout_, transports_, multicast_, direct_),
      packer_(transports_.site_for(parcel_fifos), layout_.parcel_lines, transports_, direct_, layout_.most_blocks),
      health_(*bootstrap_, transports_.inbox().status(), device(), [this] { return transports_.failed_peer(); }),
      line_source_{options.handle, ranks(), bootstrap_->job_id()} {
  if (direct_.is_possible()) planner_.allow_direct_calls();
  report_ignored_variables();
  if (rank() == 0) dump_topology_if_asked();
  if (std::ranges::any_of(roster_.members(), &Member::wants_a_self_test))
    run_self_test(*this, *backend_, roster_.allowed(), [this](int other) { return health_.name_of(other); });
  is_ready_ = true;
  last_choice_.reset();
  bootstrap_->barrier();  // Set-up may wait for the whole GPU, so no rank launches before all are through.
  log(Subsystem::init, "communicator {:016x}: rank {} of {} is ready on {}, with up to {} channels, as comm {}",
      bootstrap_->job_id(), rank(), ranks(),
      device() < 0 ? "the host" : fmt::format("GPU {} ({})", device(), roster_[rank()].device.bus_id.data()),
      max_channels(), options.handle);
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
  check_token_fault(*transports_.inbox().status());
  health_.check();
}

void Communicator::check_finished_calls() const {
  try {
    check_health();
  } catch (const RuntimeError& error) {
    if (error.result() != ncclRemoteError || health_.has_cut_a_call_short()) throw;
  }
}

void Communicator::write_flight_record(const std::string& path) {
  const std::string written = health_.write_flight_record(path);
  log(Subsystem::init, "rank {} has written its flight record to {}", rank(), written);
}

std::uint32_t Communicator::record(const Request& request, const Planner::Plan* plan) {
  if (!is_ready_) return kernels::Site{}.call;
  std::uint64_t way = 0;  // All empty calls are alike.
  if (plan != nullptr) way = plan->signature + static_cast<std::uint32_t>(plan->choice.protocol);
  if (plan == nullptr && request.call.count > 0) way = hash_of_call(request.call);
  const std::uint64_t index = health_.calls().add(request.call, static_cast<std::uint32_t>(way));
  if (is_logged(Subsystem::coll)) log_call(line_source_, index, request);
  return health::Entry{.index = index}.mark();
}

void Communicator::launch(const Request& request, bool is_alone) {
  const Call& call = request.call;
  Planner::Plan* plan = call.count > 0 ? planner_.plan(call) : nullptr;
  const std::uint32_t mark = record(request, plan);  // First, so that a call which meets an error can be compared.
  check_health();
  if (call.count == 0) return launcher_.skip_empty_call();
  if (plan == nullptr) {
    last_choice_.reset();
    launcher_.flush();
    return launch_parcels(transfers_of(request, rank(), ranks()), mark);
  }
  const Choice& choice = last_choice_.emplace(plan->choice);
  if (is_logged(Subsystem::tuning)) {
    log(Subsystem::tuning, "rank {}: {} of {} bytes runs as {} with {} on {} channels{}{}: {}", rank(),
        name_of(call.collective), call.size(ranks()), choice.algorithm->name, name_of(choice.protocol), choice.channels,
        choice.chunk == 0 ? "" : " in chunks of " + format_size(choice.chunk),
        plan->direct == nullptr ? "" : ", directly if all buffers allow", planner_.reason_for(*plan));
  }
  launcher_.launch(request, *plan, mark, is_alone);
}

void Communicator::run(std::span<const Request> requests) {
  const std::lock_guard lock(calling_);
  if (health_.is_over()) check_health();
  launcher_.clear();
  for (const Request& request : requests) launch(request, requests.size() == 1);
  launcher_.flush();
  if (health_.has_cut_a_call_short()) check_health();
  const auto launches = [](const Request& request) { return request.call.count > 0; };
  if (backend_->is_capturing() && std::ranges::any_of(requests, launches))
    health_.calls().mark_as_captured(true, requests.size());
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
  if (!is_ready_) return launch_parcels(transfers, kernels::Site{}.call);
  health::CallLog& calls = health_.calls();
  const health::Entry first = calls.add(transfers);
  if (is_logged(Subsystem::coll)) {
    for (const Transfer& transfer : transfers) log_call(line_source_, first.others_before, transfer);
  }
  launch_parcels(transfers, first.mark());
  if (backend_->is_capturing()) calls.mark_as_captured(false, calls.transfers().size() - first.index);
}

void Communicator::launch_parcels(std::span<const Transfer> transfers, std::uint32_t mark, kernels::Trim trim) {
  packer_.pack(transfers, mark, trim,
               [&](const kernels::Exchange<kernels::max_parcels>& exchange, std::uint32_t blocks) {
                 backend_->launch(exchange, blocks, transfers.front().stream);
                 if (health_.has_cut_a_call_short()) check_health();
               });
}

kernels::Window Communicator::add_window(void* buffer, Bytes bytes) {
  const std::lock_guard lock(calling_);
  is_meeting_ = true;
  check_health();
  const kernels::Window window = direct_.add_window(buffer, bytes);
  is_meeting_ = false;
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
  health_.abort();
  if (is_meeting_) bootstrap_->cancel();
}

void Communicator::drain() {
  const std::lock_guard lock(calling_);
  backend_->drain();
}

void Communicator::finish() {
  drain();
  transports_.flush(health_.is_over());
}

void Communicator::leave() {
  finish();
  health_.leave();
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
