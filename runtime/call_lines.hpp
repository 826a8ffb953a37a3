#pragma once

#include "runtime/request.hpp"

// The log's line for each call, in NCCL's form, with an id that all ranks share. Only collectives are counted, so
// equal counts mean the same call.
namespace tutti {

struct LineSource {
  const void* handle;
  int ranks;
  std::uint64_t communicator;
};

void log_call(const LineSource& source, std::uint64_t collectives, const Request& request);
void log_call(const LineSource& source, std::uint64_t collectives, const Transfer& transfer);

}  // namespace tutti
