#include <bit>
#include <unordered_map>

#include "models/error.hpp"
#include "validation/doctor/data.hpp"

namespace tutti::doctor {
namespace {

/// The opcodes of protocols 2 to 5 that build plain data.
enum class Opcode : std::uint8_t {
  protocol = 0x80,
  frame = 0x95,
  stop = '.',
  mark = '(',
  none = 'N',
  yes = 0x88,
  no = 0x89,
  unsigned_1 = 'K',
  unsigned_2 = 'M',
  signed_4 = 'J',
  signed_long = 0x8a,
  real = 'G',
  text_1 = 0x8c,
  text_4 = 'X',
  empty_list = ']',
  empty_tuple = ')',
  empty_map = '}',
  tuple = 't',
  tuple_1 = 0x85,
  tuple_2 = 0x86,
  tuple_3 = 0x87,
  append = 'a',
  append_marked = 'e',
  set_item = 's',
  set_marked = 'u',
  remember = 0x94,
  remember_1 = 'q',
  remember_4 = 'r',
  recall_1 = 'h',
  recall_4 = 'j',
};

class Unpickler {
 public:
  explicit Unpickler(std::string_view bytes) : rest_(bytes), size_(bytes.size()) {}

  Data parse() {
    for (Opcode opcode = next_opcode(); opcode != Opcode::stop; opcode = next_opcode()) follow(opcode);
    data_.set_root(top());
    return std::move(data_);
  }

 private:
  Opcode next_opcode() { return static_cast<Opcode>(unsigned_of(1)); }

  void follow(Opcode opcode) {
    using enum Opcode;
    switch (opcode) {
      case protocol:
        return skip(1);
      case frame:
        return skip(8);
      case mark:
        if (marks_.size() == max_data_depth)
          throw InputError("the pickle is nested past the limit of {}", max_data_depth);
        return marks_.push_back(stack_.size());
      case none:
        return push({});
      case yes:
      case no:
        return push(std::int64_t{opcode == yes});
      case unsigned_1:
      case unsigned_2:
        return push(static_cast<std::int64_t>(unsigned_of(opcode == unsigned_1 ? 1 : 2)));
      case signed_4:
        return push(signed_of(4));
      case signed_long:
        return push(signed_of(unsigned_of(1)));
      case real:
        return push(std::bit_cast<double>(__builtin_bswap64(unsigned_of(8))));
      case text_1:
      case text_4:
        return push(std::string(take(unsigned_of(opcode == text_1 ? 1 : 4))));
      case empty_list:
      case empty_tuple:
      case empty_map:
        return push(Data::Container{opcode == empty_map});
      case tuple:
        return push(Data::Container{false, pop(marked())});
      case tuple_1:
      case tuple_2:
      case tuple_3:
        return push(Data::Container{false, pop(static_cast<int>(opcode) - static_cast<int>(tuple_1) + 1)});
      case append:
        return fill(1);
      case set_item:
        return fill(2);
      case append_marked:
      case set_marked:
        return fill(marked());
      case remember:
        return keep(memo_.size());
      case remember_1:
      case remember_4:
        return keep(unsigned_of(opcode == remember_1 ? 1 : 4));
      case recall_1:
      case recall_4:
        return recall(unsigned_of(opcode == recall_1 ? 1 : 4));
      default:
        throw InputError("the pickle holds more than plain data (opcode {:#04x} at byte {}), so it is not read",
                         static_cast<int>(opcode), position() - 1);
    }
  }

  [[nodiscard]] std::size_t position() const { return size_ - rest_.size(); }
  void require(bool holds) const {
    if (!holds) throw InputError("the pickle is damaged at byte {}", position());
  }

  std::string_view take(std::size_t size) {
    if (size > rest_.size()) throw InputError("the pickle is cut short");
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
  }
  void skip(std::size_t size) { take(size); }

  /// The low 64 bits of a little-endian number.
  std::uint64_t unsigned_of(std::size_t size) {
    const std::string_view bytes = take(size);
    std::uint64_t value = 0;
    for (std::size_t at = size; at-- > 0;) value = value << 8 | static_cast<unsigned char>(bytes[at]);
    return value;
  }

  std::int64_t signed_of(std::size_t size) {
    const int spare_bits = size == 0 || size >= 8 ? 0 : 64 - 8 * static_cast<int>(size);
    return static_cast<std::int64_t>(unsigned_of(size) << spare_bits) >> spare_bits;
  }

  void push(Data::Content content) { stack_.push_back(data_.add(std::move(content))); }

  [[nodiscard]] Data::Id top() const {
    require(!stack_.empty());
    return stack_.back();
  }

  std::size_t marked() {
    require(!marks_.empty() && marks_.back() <= stack_.size());
    const std::size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return count;
  }

  std::vector<Data::Id> pop(std::size_t count) {
    require(count <= stack_.size());
    std::vector<Data::Id> items(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }

  void fill(std::size_t count) {
    for (const Data::Id item : pop(count)) data_.append(top(), item);
  }

  void keep(std::size_t key) {
    require(key < max_data_values);
    memo_[key] = top();
  }

  void recall(std::size_t key) {
    require(memo_.contains(key));
    if (++recalls_ > max_data_values) throw InputError("this is past the limit of {} values", max_data_values);
    stack_.push_back(memo_[key]);
  }

  std::string_view rest_;
  std::size_t size_;
  std::size_t recalls_ = 0;
  Data data_;
  std::vector<Data::Id> stack_;
  std::vector<std::size_t> marks_;
  std::unordered_map<std::size_t, Data::Id> memo_;
};

}  // namespace

Data parse_pickle(std::string_view bytes) {
  return Unpickler(bytes).parse();
}

}  // namespace tutti::doctor
