#pragma once

#include "kernels/ragged.hpp"

namespace tutti::kernels {

/// `Rows` rows of one vector for each thread of a warp, which all make each call together.
///
/// A `Skewed` tile may lie at any address. Its accesses are still aligned vectors, which neighbours shift into place:
///
///   memory │     │     │     │     │
///   tile      │  0  │  1  │  2  │
template <int Rows, bool Skewed>
class Tile {
 public:
  static constexpr std::uint32_t row_bytes = warp_width * sizeof(Vector);
  static constexpr std::uint32_t bytes = Rows * row_bytes;

  struct Loaded {
    Vector rows[Rows + (Skewed ? 1 : 0)];
  };

  /// `left` counts whole vectors' bytes from the tile's start. A skewed load may read one vector further.
  TUTTI_INLINE Tile(std::uint32_t lane, std::uint32_t left) : lane_(lane), left_(left) {}

  TUTTI_INLINE void load(const std::byte* start, bool streams, Loaded& loaded) const {
    const std::uint32_t skew = Skewed ? skew_of(start) : 0;
    const std::byte* own = here(start - skew + at(0));
    const std::uint32_t end = least(left_, +bytes) + (skew == 0 ? 0 : sizeof(Vector));
    for_rows<Rows + (Skewed ? 1 : 0)>(end, streams, [&](int row, bool hint) TUTTI_INLINE_LAMBDA {
      loaded.rows[row] = load_data(own + row * row_bytes, hint);
    });
  }

  /// Apart from load(), so that all of a step's loads are in flight before any is used.
  TUTTI_INLINE void align(const std::byte* start, Loaded& loaded) const {
    if constexpr (Skewed) {
      if (skew_of(start) == 0) return;
      TUTTI_UNROLL
      for (std::uint32_t row = 0; row < Rows; ++row) {
        const Vector next = pass(lane_ == 0, loaded.rows[row + 1], loaded.rows[row], lane_ + 1);
        loaded.rows[row] = straddle(loaded.rows[row], next, skew_of(start));
      }
    }
  }

  TUTTI_INLINE void store(std::byte* start, bool streams, const Vector (&rows)[Rows]) const {
    if constexpr (Skewed) {
      if (skew_of(start) != 0) return store_skewed(start, streams, rows);
    }
    std::byte* own = here(start + at(0));
    for_rows<Rows>(left_, streams,
                   [&](int row, bool hint) TUTTI_INLINE_LAMBDA { store_data(own + row * row_bytes, rows[row], hint); });
  }

 private:
  TUTTI_INLINE std::uint32_t at(std::uint32_t row) const { return row * row_bytes + lane_ * sizeof(Vector); }

  /// Those in which this thread's vector lies before `end`. A whole tile needs no test for each.
  template <int Count, class Access>
  TUTTI_INLINE void for_rows(std::uint32_t end, bool streams, Access access) const {
    if (streams) return for_rows<Count>(end, [&](int row) TUTTI_INLINE_LAMBDA { access(row, true); });
    for_rows<Count>(end, [&](int row) TUTTI_INLINE_LAMBDA { access(row, false); });
  }
  template <int Count, class Access>
  TUTTI_INLINE void for_rows(std::uint32_t end, Access access) const {
    const auto room = static_cast<std::int32_t>(end - at(0));
    if (Rows > 1 && end >= bytes) {
      TUTTI_UNROLL
      for (int row = 0; row < Rows; ++row) access(row);
    } else {
      TUTTI_UNROLL
      for (int row = 0; row < Rows; ++row) {
        if (row * static_cast<std::int32_t>(row_bytes) < room) access(row);
      }
    }
    if constexpr (Count > Rows) {
      if (static_cast<std::int32_t>(bytes) < room) access(Rows);
    }
  }

  /// What the thread at `from_lane` passes: `wrapped` if it is at the end of a row, and otherwise `own`.
  TUTTI_INLINE static Vector pass(bool at_end, Vector wrapped, Vector own, std::uint32_t from_lane) {
    TUTTI_UNROLL
    for (int i = 0; i < 4; ++i) own.word[i] = shuffle(at_end ? wrapped.word[i] : own.word[i], from_lane % warp_width);
    return own;
  }

  /// The vector that starts `skip` bytes into `low` and ends in `high`.
  TUTTI_INLINE static Vector straddle(Vector low, Vector high, std::uint32_t skip) {
    std::uint32_t words[8] = {low.word[0],  low.word[1],  low.word[2],  low.word[3],
                              high.word[0], high.word[1], high.word[2], high.word[3]};
    TUTTI_UNROLL
    for (int i = 0; i < 6; ++i) words[i] = (skip & 8) != 0 ? words[i + 2] : words[i];
    TUTTI_UNROLL
    for (int i = 0; i < 5; ++i) words[i] = (skip & 4) != 0 ? words[i + 1] : words[i];
    TUTTI_UNROLL
    for (int i = 0; i < 4; ++i) {
      low.word[i] = static_cast<std::uint32_t>((std::uint64_t{words[i + 1]} << 32 | words[i]) >> skip % 4 * 8);
    }
    return low;
  }

  TUTTI_INLINE void store_skewed(std::byte* start, bool streams, const Vector (&rows)[Rows]) const {
    const std::uint32_t skew = skew_of(start);
    TUTTI_UNROLL
    for (std::uint32_t row = 0; row < Rows; ++row) {
      if (left_ < bytes) {
        if (at(row) < left_) store_in_pieces(start + at(row), sizeof(Vector), rows[row]);
        continue;
      }
      const Vector before =
          pass(lane_ == warp_width - 1, rows[(row + Rows - 1) % Rows], rows[row], lane_ + warp_width - 1);
      const Vector shifted = straddle(before, rows[row], sizeof(Vector) - skew);
      if (row > 0 || lane_ > 0) {
        store_data(start - skew + at(row), shifted, streams);
        continue;
      }
      // This one holds the tile's last bytes and then its first.
      for_each_piece(skew, [&](std::uint32_t place, auto piece) {
        store_piece(start - skew + (place < skew ? bytes : 0), shifted, place, piece);
      });
    }
  }

  std::uint32_t lane_;
  std::uint32_t left_;
};

/// Like store_ragged(), for all threads of a warp, whose addresses follow each other.
TUTTI_INLINE void store_in_row(std::byte* address, std::uint32_t left, Vector vector) {
  using Row = Tile<1, true>;
  if (__builtin_expect(skew_of(address) != 0, 0) && warp_all(left >= sizeof(Vector))) {
    const std::uint32_t lane = thread_index() % warp_width;
    const Vector row[1] = {vector};
    return Row(lane, Row::bytes).store(address - lane * sizeof(Vector), false, row);
  }
  if (left > 0) store_ragged(address, left, vector);
}

}  // namespace tutti::kernels
