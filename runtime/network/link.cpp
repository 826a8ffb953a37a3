#include "runtime/network/link.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <utility>

#include "runtime/error.hpp"
#include "runtime/log.hpp"

namespace tutti {
namespace {

using Kind = Envelope::Kind;
using kernels::Signals;
using kernels::simple_slots;

/// A peer that vanishes while it owes nothing may just have finished first, so the others get time to finish too.
constexpr std::chrono::seconds grace{3};

std::uint32_t slot_of(std::uint64_t arrived) {
  return (static_cast<std::uint32_t>(arrived >> 32) - 1) % simple_slots;
}

}  // namespace

LinkTerms::LinkTerms(const MailboxShape& shape) {
  const auto page = static_cast<Bytes>(sysconf(_SC_PAGESIZE));
  mailbox_bytes = (shape.bytes + page - 1) / page * page;
  for (const kernels::FifoSet& set : shape.sets) {
    const Bytes fifo_bytes = Bytes{simple_slots} * set.slot_bytes;
    if (set.signals + set.count * sizeof(Signals) > shape.bytes || set.slots + set.count * fifo_bytes > shape.bytes) {
      throw RuntimeError(ncclInternalError, "a FIFO lies outside its mailbox of {} bytes", shape.bytes);
    }
    for (Bytes index = 0; index < set.count; ++index) {
      fifos.push_back({set.signals + index * sizeof(Signals), set.slots + index * fifo_bytes, set.slot_bytes});
    }
  }
}

ProxyLink::ProxyLink(const LinkTerms& terms, int peer, std::span<const std::byte> address)
    : terms_(terms), peer_(peer), address_(address), carried_(terms.fifos.size()) {
  const Bytes bytes = 2 * terms.mailbox_bytes;
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    throw RuntimeError(ncclSystemError, "no {} bytes for the mailboxes of rank {}: {}", bytes, peer,
                       std::strerror(errno));
  }
  memory_ = {static_cast<std::byte*>(memory), bytes};
}

ProxyLink::~ProxyLink() {
  munmap(memory_.data(), memory_.size());
}

bool ProxyLink::forward(Messenger& messenger, Ending ending) {
  bool worked = false;
  for (std::size_t fifo = 0; fifo < carried_.size(); ++fifo) worked |= forward_fifo(messenger, fifo);
  if (taken_ > 0) connect(messenger);  // Only an endpoint notices that the sender is gone.
  if (peers_farewell_ && peers_farewell_->value == taken_ && !std::exchange(gave_receipt_, true)) {
    send(messenger, {.kind = Kind::receipt});
  }
  if (ending != Ending::none && connected_ && !std::exchange(said_farewell_, true)) {
    send(messenger,
         {.kind = Kind::farewell, .value = sent_, .taken = taken_, .aborts = ending == Ending::aborted ? 1U : 0U});
  }
  return worked;
}

bool ProxyLink::forward_fifo(Messenger& messenger, std::size_t fifo) {
  std::byte* outgoing = mailboxes().outgoing;
  Signals& written = signals(outgoing, fifo);
  Carried& carried = carried_[fifo];
  bool worked = false;
  const std::uint32_t consumed = std::atomic_ref(written.consumed).load(std::memory_order_acquire);
  if (std::exchange(carried.consumed, consumed) != consumed && !peers_farewell_) {
    send(messenger, {.kind = Kind::credit, .fifo = fifo, .value = consumed});
    worked = true;
  }
  for (;; ++carried.messages, ++sent_, worked = true) {
    const std::uint32_t index = carried.messages % simple_slots;
    const std::uint64_t arrived = std::atomic_ref(written.arrived[index]).load(std::memory_order_acquire);
    if (arrived >> 32 != carried.messages + 1) return worked;
    const std::uint32_t length = written.length[index];
    if (length > terms_.fifos[fifo].slot_bytes) {
      throw RuntimeError(ncclInternalError, "a message of {} bytes for rank {} exceeds its slot", length, peer_);
    }
    send(messenger, {.kind = Kind::data, .fifo = fifo, .value = arrived}, {slot(outgoing, fifo, index), length});
  }
}

void ProxyLink::connect(Messenger& messenger) {
  if (std::exchange(connected_, true)) return;
  log(Subsystem::net, "Rank {} connects to rank {} over UCX", terms_.rank, peer_);
  messenger.connect(peer_, address_, memory_);
}

void ProxyLink::send(Messenger& messenger, Envelope envelope, std::span<const std::byte> bytes) {
  connect(messenger);
  envelope.secret = terms_.secret;
  envelope.from = terms_.rank;
  if (!broken_since_) messenger.send(peer_, envelope, bytes);
}

std::byte* ProxyLink::place_for(const Envelope& envelope, std::size_t bytes) const {
  if (envelope.fifo >= terms_.fifos.size()) return nullptr;
  if (bytes > (envelope.kind == Kind::data ? terms_.fifos[envelope.fifo].slot_bytes : 0)) return nullptr;
  return slot(mailboxes().incoming, envelope.fifo, slot_of(envelope.value));
}

void ProxyLink::landed(const Envelope& envelope, std::size_t bytes) {
  Signals& read = signals(mailboxes().incoming, envelope.fifo);
  switch (envelope.kind) {
    case Kind::data:
      read.length[slot_of(envelope.value)] = static_cast<std::uint32_t>(bytes);
      std::atomic_ref(read.arrived[slot_of(envelope.value)]).store(envelope.value, std::memory_order_release);
      ++taken_;
      break;
    case Kind::credit: {
      const std::atomic_ref consumed(read.consumed);
      const auto count = static_cast<std::uint32_t>(envelope.value);
      const bool was_overtaken = static_cast<std::int32_t>(count - consumed.load(std::memory_order_relaxed)) < 0;
      if (!was_overtaken) consumed.store(count, std::memory_order_release);
      break;
    }
    case Kind::farewell:
      peers_farewell_ = envelope;
      break;
    case Kind::receipt:
      has_receipt_ = true;
      break;
  }
}

void ProxyLink::broke() {
  if (!broken_since_) broken_since_ = std::chrono::steady_clock::now();
}

bool ProxyLink::has_failed() const {
  if (!broken_since_ || has_receipt_) return false;
  const bool owes =
      peers_farewell_ ? peers_farewell_->taken != sent_ || peers_farewell_->value != taken_ : awaits_credit();
  const bool left_in_order = peers_farewell_ && peers_farewell_->aborts == 0;
  return owes || (!left_in_order && std::chrono::steady_clock::now() - *broken_since_ > grace);
}

bool ProxyLink::awaits_credit() const {
  for (std::size_t fifo = 0; fifo < carried_.size(); ++fifo) {
    if (signals(mailboxes().incoming, fifo).consumed != carried_[fifo].messages) return true;
  }
  return false;
}

Signals& ProxyLink::signals(std::byte* mailbox, std::size_t fifo) const {
  return *reinterpret_cast<Signals*>(mailbox + terms_.fifos[fifo].signals);
}

std::byte* ProxyLink::slot(std::byte* mailbox, std::size_t fifo, std::uint32_t index) const {
  return mailbox + terms_.fifos[fifo].slots + Bytes{index} * terms_.fifos[fifo].slot_bytes;
}

}  // namespace tutti
