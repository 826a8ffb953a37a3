#pragma once

#include <cstdint>
#include <deque>
#include <istream>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

// Plain data, as JSON and pickles both hold it.
namespace tutti::doctor {

inline constexpr std::size_t max_data_values = 8'000'000;
inline constexpr std::size_t max_data_depth = 32;

/// Values refer to each other by number, because a pickle may use one in many places.
class Data {
 public:
  using Id = std::uint32_t;
  struct Container {
    bool is_map = false;  ///< Then its items are keys and values in turn.
    std::vector<Id> items = {};
  };
  /// Truth values are 0 and 1.
  using Content = std::variant<std::monostate, std::int64_t, double, std::string, Container>;

  /// A view that throws InputError, naming its field, where it is not of the type asked for.
  class Value {
   public:
    /// False for null, and for a field that is not there.
    explicit operator bool() const { return !std::holds_alternative<std::monostate>(*content_); }
    [[nodiscard]] bool is_text() const { return std::holds_alternative<std::string>(*content_); }
    Value operator[](std::string_view key) const;
    /// None for null.
    [[nodiscard]] std::vector<Value> items() const;
    /// A map's values, with their keys as names.
    [[nodiscard]] std::vector<Value> fields() const;
    [[nodiscard]] std::string_view name() const { return name_; }
    [[nodiscard]] const std::string& text() const;
    [[nodiscard]] double number() const;
    [[nodiscard]] std::int64_t integer(std::int64_t least = 0, std::int64_t most = INT64_MAX - 1) const;

   private:
    friend class Data;
    Value(const Data& data, const Content& content, std::string_view name)
        : data_(&data), content_(&content), name_(name) {}
    [[nodiscard]] const std::vector<Id>& contents(bool is_map) const;
    [[noreturn]] void refuse(std::string_view expected) const;

    const Data* data_;
    const Content* content_;
    std::string_view name_;
  };

  Id add(Content content);
  /// Throws InputError unless `container` is one.
  void append(Id container, Id item);
  void set_root(Id root) { root_ = root; }
  [[nodiscard]] Value root() const { return {*this, values_.at(root_), "the document"}; }

 private:
  /// Shared values let a small pickle stand for endless data.
  void charge(std::size_t steps) const;

  std::deque<Content> values_;
  Id root_ = 0;
  mutable std::size_t steps_ = 0;
};

/// The next document of the stream.
Data parse_json(std::istream& stream);
/// Knows the opcodes of numbers, text, lists and maps, and refuses all others. Nothing is ever executed.
Data parse_pickle(std::string_view bytes);

}  // namespace tutti::doctor
