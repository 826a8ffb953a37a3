#pragma once

#include "kernels/platform.hpp"

// Where the low-latency protocols put flags among data. A unit is one thread's share of a frame; a frame has eight.
namespace tutti::kernels {

/// Stamps come round after this many. A sender wipes its lines twice as often, so that an old one never seems new.
inline constexpr std::uint32_t stamp_period = 1 << 15;
inline constexpr std::uint32_t wipe_period = stamp_period / 2;

/// Sixteen bits that are never all zero.
TUTTI_INLINE std::uint32_t stamp_of(std::uint32_t number) {
  return number % stamp_period + stamp_period;
}

/// Each word holds a stamp above half of the call's signature.
struct Flags {
  std::uint32_t low;
  std::uint32_t high;

  TUTTI_INLINE static Flags of(std::uint32_t number, std::uint32_t signature) {
    return {stamp_of(number) << 16 | (signature & 0xffff), stamp_of(number) << 16 | signature >> 16};
  }
  /// Whether flags that differ in these bits have the right stamp and another signature.
  TUTTI_INLINE static bool are_of_another_call(std::uint32_t differences) {
    return differences != 0 && differences >> 16 == 0;
  }
};

template <Protocol>
struct Lines;

/// Every eight bytes carry their own flag, since no more is sure to arrive whole. A unit is two lines:
///
///   │ data │ low │ data │ high │      The first lines of a frame's units lie together, then their second.
template <>
struct Lines<Protocol::ll> {
  struct Unit {
    Vector line[2];
  };

  TUTTI_INLINE static std::uint32_t offset_of(std::uint32_t unit) { return unit * sizeof(Vector); }
  TUTTI_INLINE static bool has_payload(std::uint32_t /*unit*/) { return true; }
  /// Whether a message of this length has the unit.
  TUTTI_INLINE static bool reaches(std::uint32_t bytes, std::uint32_t unit) { return offset_of(unit) < bytes; }
  TUTTI_INLINE static bool together(bool value) { return value; }

  TUTTI_INLINE static void store(std::byte* message, std::uint32_t unit, Vector data, Flags flags) {
    Vector* line = first_line(message, unit);
    store_line(line, {{data.word[0], flags.low, data.word[1], flags.high}});
    store_line(line + frame_units, {{data.word[2], flags.low, data.word[3], flags.high}});
  }
  TUTTI_INLINE static Unit load(std::byte* message, std::uint32_t unit) {
    const Vector* line = first_line(message, unit);
    return {{load_line(line), load_line(line + frame_units)}};
  }
  TUTTI_INLINE static std::uint32_t differences(const Unit& unit, Flags flags) {
    return (unit.line[0].word[1] ^ flags.low) | (unit.line[0].word[3] ^ flags.high) |
           (unit.line[1].word[1] ^ flags.low) | (unit.line[1].word[3] ^ flags.high);
  }
  TUTTI_INLINE static Vector payload(const Unit& unit) {
    return {{unit.line[0].word[0], unit.line[0].word[2], unit.line[1].word[0], unit.line[1].word[2]}};
  }

 private:
  TUTTI_INLINE static Vector* first_line(std::byte* message, std::uint32_t unit) {
    return reinterpret_cast<Vector*>(message) + (unit + unit / frame_units * frame_units);
  }
};

/// Seven units of data and one of flags, for paths on which the 128 bytes that a warp stores arrive whole.
template <>
struct Lines<Protocol::ll128> {
  using Unit = FrameUnit;

  TUTTI_INLINE static std::uint32_t offset_of(std::uint32_t unit) {
    return (unit - unit / frame_units) * sizeof(Vector);
  }
  TUTTI_INLINE static bool has_payload(std::uint32_t unit) { return unit % frame_units != frame_units - 1; }
  TUTTI_INLINE static bool reaches(std::uint32_t bytes, std::uint32_t unit) {
    return unit / frame_units * frame_of(Protocol::ll128).payload < bytes;
  }
  /// A frame's threads load and store as one, so they must also give up as one.
  TUTTI_INLINE static bool together(bool value) { return any_in_frame(value); }

  TUTTI_INLINE static void store(std::byte* message, std::uint32_t unit, Vector data, Flags flags) {
    store_frame(reinterpret_cast<Vector*>(message), unit, has_payload(unit) ? data : Vector{{flags.low, flags.high}});
  }
  TUTTI_INLINE static Unit load(std::byte* message, std::uint32_t unit) {
    return load_frame(reinterpret_cast<const Vector*>(message), unit);
  }
  TUTTI_INLINE static std::uint32_t differences(const Unit& unit, Flags flags) {
    const std::uint64_t seen = flags_of_frame(unit);
    return (static_cast<std::uint32_t>(seen) ^ flags.low) | (static_cast<std::uint32_t>(seen >> 32) ^ flags.high);
  }
  TUTTI_INLINE static Vector payload(const Unit& unit) { return unit.data; }
};

}  // namespace tutti::kernels
