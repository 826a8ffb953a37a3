#include "validation/results/json_tree.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <sstream>
#include <utility>

#include "validation/results/fields.hpp"

namespace tutti::results {
namespace {

constexpr std::size_t max_depth = 16;
constexpr std::size_t max_fields = 256;
constexpr std::size_t max_values = 4'000'000;

/// nlohmann's own tree has neither lines nor a limit on depth.
class TreeBuilder final : public nlohmann::json::json_sax_t {
 public:
  TreeBuilder(const std::string& text, Collector& collector) : text_(text), stream_(text), collector_(collector) {}

  std::vector<JsonValue> parse() {
    while (!(stream_ >> std::ws).eof()) {
      nlohmann::json::sax_parse(stream_, this, nlohmann::json::input_format_t::json, /*strict=*/false);
    }
    return std::move(open_.front().children);
  }

  bool null() override { return add(""); }
  bool boolean(bool value) override { return add(value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return !key_ || add(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return !key_ || add(std::to_string(value)); }
  bool number_float(number_float_t /*value*/, const string_t& text) override { return !key_ || add(text); }
  bool string(string_t& value) override { return add(shortened(value, 1000)); }
  bool binary(binary_t& /*value*/) override { return add(""); }
  bool start_object(std::size_t /*size*/) override { return open(); }
  bool start_array(std::size_t /*size*/) override { return open(); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& name) override {
    if (open_.back().children.size() == max_fields)
      throw InputError("an object is past the limit of {} fields", max_fields);
    key_ = key_of(name);
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    follow_stream();
    const std::string_view message = error.what();  // Its own position counts from the start of this document.
    throw InputError("not valid JSON: {}", message.substr(contains(message, ": ") ? message.find(": ") + 2 : 0));
  }

 private:
  void follow_stream() {
    const std::streamoff offset = stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in);
    line_ += static_cast<int>(std::count(text_.begin() + offset_, text_.begin() + offset, '\n'));
    offset_ = offset;
    collector_.move_to(line_);
  }

  JsonValue next_value(std::string text) {
    follow_stream();
    if (++values_ > max_values) throw InputError("this is past the limit of {} JSON values", max_values);
    return {line_, std::exchange(key_, std::nullopt).value_or(""), std::move(text)};
  }

  bool add(std::string text) {
    open_.back().children.push_back(next_value(std::move(text)));
    return true;
  }

  bool open() {
    open_.push_back(next_value(""));
    if (open_.size() > max_depth + 1) throw InputError("the JSON is nested past the limit of {}", max_depth);
    return true;
  }

  bool close() {
    JsonValue value = std::move(open_.back());
    open_.pop_back();
    open_.back().children.push_back(std::move(value));
    return true;
  }

  const std::string& text_;
  std::istringstream stream_;
  Collector& collector_;
  std::vector<JsonValue> open_ = {JsonValue{}};  // The first holds the documents.
  std::optional<std::string> key_;
  std::streamoff offset_ = 0;
  int line_ = 1;
  std::size_t values_ = 0;
};

}  // namespace

const JsonValue& JsonValue::operator[](std::string_view name) const {
  static const JsonValue absent;
  if (children.size() > max_fields) return absent;  // A list.
  const auto found = std::ranges::find(children, key_of(name), &JsonValue::key);
  return found == children.end() ? absent : *found;
}

std::vector<JsonValue> parse_json_documents(const std::string& text, Collector& collector) {
  return TreeBuilder(text, collector).parse();
}

}  // namespace tutti::results
