#pragma once

#include <cstdint>

// All that differs between CUDA, HIP and the host. Each gives the same names, whose contracts cuda.hpp states.
// Every ordering is at system scope, since the other side may be another GPU.
#if defined(__HIP__)
#include "kernels/platform/hip.hpp"
#elif defined(__CUDACC__)
#include "kernels/platform/cuda.hpp"
#else
#include "kernels/platform/host.hpp"
#endif

namespace tutti::kernels {

/// The threads that share a piece of work, and this thread's place among them.
struct Threads {
  std::uint32_t index;
  std::uint32_t count;
};

template <class Number>
TUTTI_INLINE Number least(Number a, Number b) {
  return a < b ? a : b;
}

}  // namespace tutti::kernels
