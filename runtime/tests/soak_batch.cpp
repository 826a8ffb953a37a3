#include "runtime/tests/soak_batch.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "models/hash.hpp"

namespace tutti {
namespace {

constexpr std::size_t batch_calls = 250;  // With one more passage, still less than a GPU's queue holds.
constexpr Bytes largest_call = 4 << 20;
constexpr Bytes guard_bytes = 16;
constexpr Bytes most_skew = 64;
constexpr Bytes buffer_alignment = 128;

/// Each call takes two buffers at most, all of which may be on one side of the arena.
constexpr Bytes room_for(Bytes size) {
  return 2 * (size + guard_bytes + most_skew + buffer_alignment);
}

/// Writes a batch as passages of collectives followed by messages. A group runs its calls in that order too, so
/// ranks may divide a passage into groups as they like.
class Composer {
 public:
  Composer(SoakBatch& batch, std::uint64_t seed, int rank, int ranks)
      : batch_(batch), rank_(rank), ranks_(ranks), shared_(seed), own_(hash_of(seed, rank)) {}

  void compose() {
    std::vector<std::size_t> borders = {0};
    while (batch_.calls.size() < batch_calls && has_room()) {
      add_passage();
      borders.push_back(batch_.calls.size());
    }
    if (!shared_.one_in(8)) return;
    batch_.rounds = 5;
    const std::size_t margin = borders.size() / 4 + 1;
    batch_.first_replayed = borders[shared_.below(margin)];
    batch_.end_replayed = borders[borders.size() - 1 - shared_.below(margin)];
  }

 private:
  enum class Windows { all, none, some };
  struct Range {
    Bytes first;
    Bytes end;
  };

  [[nodiscard]] bool has_room() const { return taken_ + room_for(largest_call) <= SoakBatch::window_bytes; }

  void add_passage() {
    const std::size_t first = batch_.calls.size();
    const std::size_t length = 1 + shared_.below(shared_.one_in(12) ? 100 : 8);
    const std::size_t messages = shared_.one_in(2) ? 0 : std::min<std::size_t>(length, 1 + shared_.below(3));
    for (std::size_t left = length; left > 0 && has_room(); --left) {
      add_call(left <= messages);
      if (left > messages) offer_buffers(batch_.calls.back());
    }
    // The messages of a group run at once, so only later passages may use their buffers.
    for (std::size_t index = first; index < batch_.calls.size(); ++index) {
      if (batch_.calls[index].by_messages) offer_buffers(batch_.calls[index]);
    }
    const bool alike = shared_.one_in(2);
    divide_into_groups(first, alike ? shared_ : own_);
  }

  void divide_into_groups(std::size_t first, Dice& dice) {
    const std::size_t end = batch_.calls.size();
    const std::uint64_t style = dice.below(3);
    if (style == 0) return;
    while (first < end) {
      batch_.calls[first].opens_group = true;
      first = style == 1 ? end : first + 1 + dice.below(end - first);
      batch_.calls[first - 1].closes_group = true;
    }
  }

  Bytes draw_size() {
    const std::uint64_t class_of_size = shared_.below(1000);
    const std::uint64_t bits = class_of_size < 930   ? shared_.below(13)
                               : class_of_size < 997 ? 13 + shared_.below(5)
                                                     : 18 + shared_.below(4);
    const Bytes least = Bytes{1} << bits;
    return shared_.one_in(4) ? 2 * least : least + shared_.below(least);
  }

  Collective draw_collective(bool by_messages) {
    using enum Collective;
    constexpr std::array patterns = {sendrecv, sendrecv, sendrecv, all_to_all, gather, scatter, broadcast};
    constexpr std::array collectives = {all_reduce, all_reduce, all_reduce, reduce_scatter, reduce_scatter,
                                        reduce,     all_gather, all_gather, all_to_all,     all_to_all,
                                        broadcast,  gather,     scatter,    sendrecv};
    return by_messages ? patterns[shared_.below(patterns.size())] : collectives[shared_.below(collectives.size())];
  }

  void draw_operator(TestCall& call) {
    if (call.type == DataType::e4m3 || call.type == DataType::e5m2) {
      call.op = shared_.one_in(2) ? ReduceOp::max : ReduceOp::min;
    } else if (shared_.one_in(2)) {
      call.op = static_cast<ReduceOp>(shared_.below(reduce_op_count));
      call.premultiplied = call.op == ReduceOp::sum;
    }
  }

  /// Makes the call read the latest output, unless that is too short, or the oracle would have too much to add up.
  const SoakCall* chain(TestCall& call) {
    if (readable_ == nullptr) return nullptr;
    TestCall chained = call;
    chained.source = readable_;
    chained.type = readable_->type;
    if (reduces(call.collective)) {
      chained.type = size_of(chained.type) < 4 ? DataType::u8 : DataType::u32;
      chained.op = ReduceOp::sum;
      chained.premultiplied = false;
    }
    chained.count = chained.at_size(readable_->output_bytes(ranks_), ranks_).count;
    Bytes additions = chained.output_bytes(ranks_) / size_of(chained.type);
    bool adds = false;
    for (const TestCall* link = &chained; link->source != nullptr; link = link->source) {
      if (!reduces(link->collective)) continue;
      additions *= ranks_;
      adds = true;
    }
    if (chained.input_bytes(ranks_) > readable_->output_bytes(ranks_) || (adds && additions > 32'000)) return nullptr;
    call = chained;
    return std::exchange(readable_, nullptr);
  }

  void add_call(bool by_messages) {
    SoakCall& call = batch_.calls.emplace_back();
    call.by_messages = by_messages;
    call.collective = draw_collective(by_messages);
    call.type = shared_.one_in(2) ? static_cast<DataType>(shared_.below(data_type_count))
                                  : (shared_.one_in(2) ? DataType::f32 : DataType::bf16);
    call.count = call.at_size(draw_size(), ranks_).count;
    call.salt = shared_.below(1 << 30);
    if (reduces(call.collective)) draw_operator(call);
    if (has_root(call.collective)) call.root = static_cast<int>(shared_.below(ranks_));
    if (by_messages) call.distance = static_cast<int>(shared_.below(ranks_));
    const SoakCall* source = shared_.one_in(4) ? chain(call) : nullptr;
    taken_ += room_for(call.size(ranks_));
    // Fast paths need all ranks' buffers to qualify, which chance alone would hardly ever bring about.
    aligned_ = shared_.one_in(2);
    windows_ = shared_.one_in(2) ? Windows::all : (shared_.one_in(3) ? Windows::none : Windows::some);
    place_buffers(call, source);
  }

  void place_buffers(SoakCall& call, const SoakCall* source) {
    const bool fits_in_place = source == nullptr || call.output_bytes(ranks_) <= call.input_bytes(ranks_);
    call.in_place = !call.by_messages && fits_in_place && own_.one_in(3);
    if (call.in_place) {
      const Bytes buffer = source != nullptr ? *source->output : take(call.size(ranks_), call.type);
      call.input = buffer + call.input_in_place(rank_);
      call.output = buffer + call.output_in_place(rank_);
      return;
    }
    if (call.has_input(rank_)) {
      call.input = source != nullptr ? *source->output : take(call.input_bytes(ranks_), call.type);
    }
    if (!call.has_output(rank_)) return;
    // Overwriting the end of the latest input shows whether a peer is still reading it.
    const Bytes bytes = call.output_bytes(ranks_);
    if (spent_.first + bytes + sizeof(double) <= spent_.end && own_.one_in(2)) {
      call.output = (std::exchange(spent_, {}).end - bytes) / sizeof(double) * sizeof(double);
    } else {
      call.output = take(bytes, call.type);
    }
  }

  void offer_buffers(const SoakCall& call) {
    if (!root_alone_writes(call.collective)) readable_ = &call;
    if (call.input && !call.in_place && call.source == nullptr) {
      spent_ = {*call.input, *call.input + call.input_bytes(ranks_)};
    }
  }

  Bytes take(Bytes bytes, DataType type) {
    const Bytes skew = aligned_ ? 0 : own_.below(most_skew) / size_of(type) * size_of(type);
    const Bytes room = (skew + bytes + guard_bytes + buffer_alignment - 1) / buffer_alignment * buffer_alignment;
    const bool in_window = windows_ == Windows::all || (windows_ == Windows::some && !own_.one_in(2 * ranks_));
    return skew + (in_window ? batch_.first_byte -= room : std::exchange(batch_.end_byte, batch_.end_byte + room));
  }

  SoakBatch& batch_;
  int rank_;
  int ranks_;
  Dice shared_;  ///< Falls alike on all ranks.
  Dice own_;
  Bytes taken_ = guard_bytes;
  bool aligned_ = false;
  Windows windows_ = Windows::all;
  const SoakCall* readable_ = nullptr;  ///< Has an output on every rank, which no call has read.
  Range spent_{};                       ///< An input that no later call needs.
};

}  // namespace

SoakBatch::SoakBatch(std::uint64_t seed, int rank, int ranks) {
  Composer(*this, seed, rank, ranks).compose();
  first_byte -= guard_bytes;
}

}  // namespace tutti
