#include "runtime/driver_calls.hpp"
#include "runtime/error.hpp"

namespace tutti {

PlainAllocation plain_allocation_of(const void* /*buffer*/, int /*device*/) {
  return {};
}

bool streams_can_await_counts() {
  return false;
}

void await_count(cudaStream_t /*stream*/, const std::uint64_t* /*count*/, std::uint64_t /*goal*/) {
  throw RuntimeError(ncclInternalError, "a stream of this GPU cannot wait for a count");
}

}  // namespace tutti
