#include "validation/doctor/data.hpp"

#include "models/error.hpp"
#include "validation/results/fields.hpp"

namespace tutti::doctor {

Data::Id Data::add(Content content) {
  if (values_.size() == max_data_values) throw InputError("this is past the limit of {} values", max_data_values);
  values_.push_back(std::move(content));
  return values_.size() - 1;
}

void Data::append(Id container, Id item) {
  auto* found = std::get_if<Container>(&values_.at(container));
  if (found == nullptr) throw InputError("an item is added to what is no list and no map");
  found->items.push_back(item);
}

void Data::charge(std::size_t steps) const {
  steps_ += steps;
  if (steps_ > 1'000'000 + 256 * values_.size()) throw InputError("its values are repeated too often");
}

void Data::Value::refuse(std::string_view expected) const {
  throw InputError("'{}' {} {}", results::shortened(name_), *this ? "must be" : "is missing: expected", expected);
}

const std::vector<Data::Id>& Data::Value::contents(bool is_map) const {
  static const std::vector<Id> none;
  if (!*this) return none;
  const auto* container = std::get_if<Container>(content_);
  if (container == nullptr || container->is_map != is_map) refuse(is_map ? "a map" : "a list");
  data_->charge(container->items.size());
  return container->items;
}

Data::Value Data::Value::operator[](std::string_view key) const {
  static const Content absent;
  const std::vector<Id>& ids = contents(true);
  for (std::size_t at = 0; at + 1 < ids.size(); at += 2) {
    const auto* name = std::get_if<std::string>(&data_->values_[ids[at]]);
    if (name != nullptr && *name == key) return {*data_, data_->values_[ids[at + 1]], *name};
  }
  return {*data_, absent, key};
}

std::vector<Data::Value> Data::Value::items() const {
  std::vector<Value> values;
  for (const Id id : contents(false)) values.push_back({*data_, data_->values_[id], name_});
  return values;
}

std::vector<Data::Value> Data::Value::fields() const {
  std::vector<Value> values;
  const std::vector<Id>& ids = contents(true);
  for (std::size_t at = 0; at + 1 < ids.size(); at += 2) {
    values.push_back({*data_, data_->values_[ids[at + 1]], Value(*data_, data_->values_[ids[at]], name_).text()});
  }
  return values;
}

const std::string& Data::Value::text() const {
  if (!is_text()) refuse("text");
  const auto& text = std::get<std::string>(*content_);
  data_->charge(text.size() / 64);
  return text;
}

double Data::Value::number() const {
  if (const auto* whole = std::get_if<std::int64_t>(content_)) return static_cast<double>(*whole);
  if (!std::holds_alternative<double>(*content_)) refuse("a number");
  return std::get<double>(*content_);
}

std::int64_t Data::Value::integer(std::int64_t least, std::int64_t most) const {
  const auto* whole = std::get_if<std::int64_t>(content_);
  if (whole == nullptr || *whole < least || *whole > most) {
    refuse(fmt::format("a whole number from {}{}", least, most > INT32_MAX ? "" : fmt::format(" to {}", most)));
  }
  return *whole;
}

}  // namespace tutti::doctor
