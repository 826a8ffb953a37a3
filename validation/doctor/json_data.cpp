#include <nlohmann/json.hpp>

#include "models/error.hpp"
#include "validation/doctor/data.hpp"
#include "validation/results/fields.hpp"

namespace tutti::doctor {
namespace {

class DataBuilder final : public nlohmann::json::json_sax_t {
 public:
  Data take() { return std::move(data_); }

  bool null() override { return add({}); }
  bool boolean(bool value) override { return add(std::int64_t{value}); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(static_cast<std::int64_t>(value)); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
  bool string(string_t& value) override { return add(value); }
  bool key(string_t& name) override { return add(name); }
  bool binary(binary_t& /*value*/) override { return add({}); }
  bool start_object(std::size_t /*size*/) override { return open(true); }
  bool start_array(std::size_t /*size*/) override { return open(false); }
  bool end_object() override { return end_array(); }
  bool end_array() override {
    open_.pop_back();
    return true;
  }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    const std::string_view message = error.what();
    throw InputError("not valid JSON: {}", results::shortened(message.substr(message.find("] ") + 2)));
  }

 private:
  bool add(Data::Content content) {
    latest_ = data_.add(std::move(content));
    if (!open_.empty()) data_.append(open_.back(), latest_);
    return true;
  }

  bool open(bool is_map) {
    if (open_.size() == max_data_depth) throw InputError("the JSON is nested past the limit of {}", max_data_depth);
    add(Data::Container{is_map});
    open_.push_back(latest_);
    return true;
  }

  Data data_;
  std::vector<Data::Id> open_;
  Data::Id latest_ = 0;
};

}  // namespace

Data parse_json(std::istream& stream) {
  DataBuilder builder;
  nlohmann::json::sax_parse(stream, &builder, nlohmann::json::input_format_t::json, /*strict=*/false);
  return builder.take();
}

}  // namespace tutti::doctor
