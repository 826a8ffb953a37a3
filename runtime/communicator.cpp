#include "runtime/communicator.hpp"

#include <atomic>
#include <bit>

#include "models/hash.hpp"
#include "models/names.hpp"
#include "runtime/error.hpp"
#include "runtime/peers.hpp"

namespace tutti {
namespace {

std::uint32_t signature_of(const Call& call, const Choice& choice) {
  std::uint64_t hash = hash_of(call.collective, call.count, call.type, call.op, call.root, choice.channels);
  for (const char letter : choice.algorithm->name) hash = hash * 131 + letter;
  return static_cast<std::uint32_t>(hash);
}

}  // namespace

Communicator::Communicator(std::unique_ptr<Backend> backend, std::unique_ptr<Bootstrap> bootstrap, const CommunicatorOptions&)
    : bootstrap_(std::move(bootstrap)), rank_(bootstrap_->rank()),
      backend_(std::move(backend)),
      planner_(agree_on_fabric(*bootstrap_, backend_->info()), rank_, launch_blocks()),
      layout_(planner_.fabric().topology().library, ranks(), programs().bytes().size()),
      inbox_(backend_->make_inbox(layout_.bytes)),
      inboxes_(connect_inboxes(*bootstrap_, *backend_, inbox_, layout_.addresses)) {
  std::vector<std::byte*> addresses;
  for (const auto& inbox : inboxes_) addresses.push_back(inbox->address());
  backend_->copy(inbox_->address() + layout_.addresses, addresses.data(), std::span(addresses).size_bytes());
  backend_->copy(inbox_->address() + layout_.programs, programs().bytes().data(), programs().bytes().size());
  bootstrap_->barrier();  // Set-up may wait for the whole GPU, so no rank launches before all are through.
}

Communicator::~Communicator() {
  try {
    drain();
  } catch (const RuntimeError&) {  // The GPU has failed, so nothing is running.
  }
}

void Communicator::check(const Request& request) const {
  const Call& call = request.call;
  if (call.root < 0 || call.root >= ranks()) {
    throw RuntimeError(ncclInvalidArgument, "root {} is not one of {} ranks", call.root, ranks());
  }
  if (call.count > max_message_bytes / size_of(call.type)) {
    throw RuntimeError(ncclInvalidArgument, "{} elements are past the limit of {}", call.count,
                       format_size(max_message_bytes));
  }
  planner_.check(call);
  const bool reads = call.has_input(rank_);
  const bool writes = call.has_output(rank_);
  if (call.count > 0 && ((reads && request.input == nullptr) || (writes && request.output == nullptr))) {
    throw RuntimeError(ncclInvalidArgument, "{} on rank {} was given a null buffer", name_of(call.collective), rank_);
  }
  const auto is_askew = [&](const void* buffer) {
    return std::bit_cast<std::uintptr_t>(buffer) % size_of(call.type) != 0;
  };
  if (call.count > 0 && ((reads && is_askew(request.input)) || (writes && is_askew(request.output)))) {
    throw RuntimeError(ncclInvalidArgument, "a buffer of {} must be aligned to {} bytes", name_of(call.type),
                       size_of(call.type));
  }
}

void Communicator::check_health() const {
  const kernels::Disagreement disagreement{std::atomic_ref(inbox_->status()->disagreement.code).load()};
  if (disagreement.code != 0) {
    throw RuntimeError(ncclInvalidUsage,
                       "ranks {} and {} made different calls: their collective, count, type, operator, root or forced "
                       "choice differs",
                       disagreement.rank(), disagreement.peer());
  }
  if (std::atomic_ref(inbox_->status()->abort).load() != 0) {
    throw RuntimeError(ncclInvalidUsage, "the communicator was aborted");
  }
}

kernels::Launch Communicator::launch_for(const Request& request, const Candidate& plan,
                                         const ProgramTable::Entry& program) const {
  std::byte* inbox = inbox_->address();
  return {.input = static_cast<const std::byte*>(request.input),
          .output = static_cast<std::byte*>(request.output),
          .inbox = inbox,
          .inboxes = reinterpret_cast<std::byte* const*>(inbox + layout_.addresses),
          .programs = reinterpret_cast<const kernels::Vector*>(inbox + layout_.programs) + program.first_vector,
          .status = inbox_->status(),
          .slicing = plan.slicing,
          .region = layout_.region(plan.choice.protocol),
          .part_bytes = frame_of(plan.choice.protocol).wire_bytes(plan.slicing.slice_bytes),
          .program_vectors = program.vectors,
          .variants = program.variants,
          .signature = signature_of(request.call, plan.choice),
          .rank = static_cast<std::uint32_t>(rank_),
          .ranks = static_cast<std::uint32_t>(ranks()),
          .op = request.call.op};
}

void Communicator::run(const Request& request) {
  const Call& call = request.call;
  const std::lock_guard lock(calling_);
  check_health();
  if (call.count == 0) return;

  const Candidate plan = planner_.plan(call);
  const ProgramTable::Entry& program = *programs().find(plan.choice.algorithm, call.collective, call.root);
  last_choice_ = plan.choice;
  const kernels::Launch launch = launch_for(request, plan, program);
  const std::uint32_t units = launch.part_bytes / frame_of(plan.choice.protocol).wire * 8;
  backend_->launch(launch, call.type, plan.choice.protocol, program.most_lanes * std::bit_ceil(units), request.stream);
  if (launch_blocks()) check_health();
}

void Communicator::check(const Transfer&) const {}
void Communicator::exchange(std::span<const Transfer>) { throw RuntimeError(ncclInternalError, "not yet"); }
Seconds Communicator::estimate(const Request&) { throw RuntimeError(ncclInternalError, "not yet"); }

void Communicator::abort() {
  std::atomic_ref(inbox_->status()->abort).store(1);
}

void Communicator::drain() {
  const std::lock_guard lock(calling_);
  backend_->drain();
}

void Communicator::force(const Constraints& constraints) {
  const std::lock_guard lock(calling_);
  planner_.force(constraints);
}

std::optional<Choice> Communicator::last_choice() {
  const std::lock_guard lock(calling_);
  return last_choice_;
}

Bytes Communicator::bytes_sent(int peer) {
  if (peer < 0 || peer >= ranks()) throw RuntimeError(ncclInvalidArgument, "there is no rank {}", peer);
  const std::lock_guard lock(calling_);
  Bytes total = 0;
  for (const kernels::InboxRegion& region : layout_.regions) {
    const auto* controls = reinterpret_cast<const kernels::Control*>(inbox_->address() + region.controls);
    for (int channel = 0; channel < max_channels(); ++channel) {
      Bytes sent = 0;
      backend_->copy(&sent, &controls[channel * ranks() + peer].bytes_sent, sizeof sent);
      total += sent;
    }
  }
  return total;
}

}  // namespace tutti
