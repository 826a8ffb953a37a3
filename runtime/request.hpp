#pragma once

#include <optional>

#include "models/workload.hpp"
#include "runtime/include/nccl.h"

namespace tutti {

/// What PreMulSum multiplies a rank's input by: one element of the call's type.
struct Scale {
  std::uint64_t bits = 0;           ///< The element itself, in the low bytes,
  const void* on_device = nullptr;  ///< or where it is when the call runs.
};

struct Request {
  Call call;
  const void* input = nullptr;
  void* output = nullptr;
  cudaStream_t stream = nullptr;
  std::optional<Scale> scale = {};  ///< Only with ReduceOp::sum.
};

/// One ncclSend or ncclRecv.
struct Transfer {
  bool sends = false;
  int peer = 0;
  void* buffer = nullptr;
  Bytes bytes = 0;
  cudaStream_t stream = nullptr;
  DataType type = DataType::u8;
};

}  // namespace tutti
