#pragma once

#include <cstdint>

// Plain enums, which device code includes too.
namespace tutti {

enum class Collective : std::uint8_t {
  all_reduce,
  all_gather,
  reduce_scatter,
  all_to_all,
  broadcast,
  reduce,
  gather,
  scatter,
  sendrecv
};

/// Numbered as in NCCL's ABI.
enum class DataType : std::uint8_t { i8, u8, i32, u32, i64, u64, f16, f32, f64, bf16, e4m3, e5m2 };
inline constexpr int data_type_count = 12;

/// Numbered as in NCCL's ABI.
enum class ReduceOp : std::uint8_t { sum, prod, max, min, avg };
inline constexpr int reduce_op_count = 5;

/// How a slice is signalled: by a flag in every 8 bytes (LL), one flag after a fence (Simple), or one in every 128.
enum class Protocol : std::uint8_t { ll, simple, ll128 };
inline constexpr int protocol_count = 3;

/// Whose choices and costs a prediction or a measurement is of.
enum class Library : std::uint8_t { tutti, nccl, rccl };

}  // namespace tutti
