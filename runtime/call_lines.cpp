#include "runtime/call_lines.hpp"

#include <array>

#include "runtime/log.hpp"

namespace tutti {
namespace {

void log_as(const char* name, const LineSource& source, std::uint64_t collectives, const Request& request) {
  const Call& call = request.call;
  log(Subsystem::coll,
      "{}: opCount {:x} sendbuff {} recvbuff {} count {} datatype {} op {} root {} comm {} [nranks={}] stream {} "
      "commId {:#x}",
      name, collectives, request.input, request.output, call.count, static_cast<int>(call.type),
      static_cast<int>(call.op), call.root, source.handle, source.ranks, static_cast<void*>(request.stream),
      source.communicator);
}

}  // namespace

void log_call(const LineSource& source, std::uint64_t collectives, const Request& request) {
  constexpr std::array<const char*, 9> names = {"AllReduce", "AllGather", "ReduceScatter", "AlltoAll", "Broadcast",
                                                "Reduce",    "Gather",    "Scatter",       "SendRecv"};
  log_as(names.at(static_cast<std::size_t>(request.call.collective)), source, collectives, request);
}

// NCCL logs the buffer of either call as recvbuff.
void log_call(const LineSource& source, std::uint64_t collectives, const Transfer& transfer) {
  const Call call{.type = transfer.type, .root = transfer.peer, .count = transfer.bytes / size_of(transfer.type)};
  log_as(transfer.sends ? "Send" : "Recv", source, collectives, {call, nullptr, transfer.buffer, transfer.stream});
}

}  // namespace tutti
