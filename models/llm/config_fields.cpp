#include "models/llm/config_fields.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cctype>

#include "models/error.hpp"
#include "models/settings.hpp"
#include "models/units.hpp"

namespace tutti::llm {
namespace {

using Json = nlohmann::json;

constexpr int max_nesting = 32;
constexpr std::size_t max_key_length = 512;
constexpr int max_count = 100'000'000;

/// nlohmann's callback could tell the depth, but with one each object takes as long as the list that holds it.
void expect_shallow(const Json& value, int depth) {
  if (!value.is_structured()) return;
  if (depth == max_nesting) throw InputError("it is nested past the limit of {} levels", max_nesting);
  for (const Json& inner : value) expect_shallow(inner, depth + 1);
}

Json parse_json(const std::string& text) {
  try {
    return Json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    throw InputError("not valid JSON: {:.200}", cut(error.what(), "] ").second);
  }
}

std::string item_text(const Json& value) {
  std::string text = value.is_string() ? value.get<std::string>() : value.dump();
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

void collect_fields(const Json& object, const std::string& prefix,
                    std::map<std::string, ConfigFields::Field, std::less<>>& fields) {
  const Json* text_model = nullptr;
  for (auto entry = object.begin(); entry != object.end(); ++entry) {
    const std::string key = prefix + entry.key();
    if (key.size() > max_key_length) throw InputError("a key is past the limit of {} characters", max_key_length);
    if (entry->is_object() && (key == "text_config" || key == "llm_config" || key == "language_config")) {
      text_model = &*entry;
    } else if (entry->is_object()) {
      collect_fields(*entry, key + ".", fields);
    } else if (!entry->is_null()) {
      ConfigFields::Field& field = fields[key] = {{}, entry->is_array()};
      for (const Json& item : *entry) field.items.push_back(item_text(item));  // A single value is its own range.
    }
  }
  if (text_model != nullptr) collect_fields(*text_model, "", fields);
}

}  // namespace

bool mentions(std::string_view text, Spellings parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

ConfigFields::ConfigFields(const std::string& json) {
  const Json document = parse_json(json);
  expect_shallow(document, 0);
  if (!document.is_object()) throw InputError("expected an object with keys such as \"hidden_size\"");
  collect_fields(document, "", fields_);
}

const ConfigFields::Fields::value_type* ConfigFields::find(Spellings keys) {
  const Fields::value_type* first = nullptr;
  for (const std::string_view key : keys) {
    read_.insert(cut(key, ".").first);
    if (const auto found = fields_.find(key); first == nullptr && found != fields_.end()) first = &*found;
  }
  return first;
}

bool ConfigFields::is_list(Spellings keys) {
  const auto* found = find(keys);
  return found != nullptr && found->second.is_list;
}

int ConfigFields::count_or(Spellings keys, int otherwise) {
  const auto* found = find(keys);
  if (found == nullptr) return otherwise;
  const std::vector<std::string>& values = found->second.items;
  if (values.empty() || std::ranges::count(values, values.front()) != std::ssize(values)) {
    throw InputError("'{}' must be one number; Tutti does not model layers that differ in it", found->first);
  }
  return blaming(found->first, [&] { return parse_count(values.front(), 0, max_count); });
}

int ConfigFields::count(Spellings keys) {
  if (!has(keys)) throw InputError("'{}' is missing; is this a language model's config.json?", *keys.begin());
  const int value = count_or(keys, 0);
  if (value == 0) throw InputError("'{}' is 0", find(keys)->first);
  return value;
}

bool ConfigFields::flag_or(Spellings keys, bool otherwise) {
  if (!has(keys)) return otherwise;
  const std::string value = text(keys);
  if (value == "true" || value == "1") return true;
  if (value == "false" || value == "0") return false;
  throw InputError("{}: '{}' is neither true nor false", find(keys)->first, value);
}

std::vector<std::string> ConfigFields::items(Spellings keys) {
  const auto* found = find(keys);
  return found == nullptr ? std::vector<std::string>{} : found->second.items;
}

std::string ConfigFields::text(Spellings keys) {
  const std::vector<std::string> values = items(keys);
  return values.empty() ? "" : values.front();
}

std::vector<std::string> ConfigFields::keys_under(std::string_view prefix) const {
  std::vector<std::string> keys;
  for (const auto& [key, field] : fields_) {
    if (key.starts_with(prefix)) keys.push_back(key);
  }
  return keys;
}

std::set<std::string> ConfigFields::unread() const {
  const auto says_nothing = [](const std::string& item) {
    return item.empty() || item == "false" || item == "0" || item == "0.0";
  };
  std::set<std::string> keys;
  for (const auto& [key, field] : fields_) {
    const std::string top = cut(key, ".").first;
    if (!read_.contains(top) && !std::ranges::all_of(field.items, says_nothing)) keys.insert(top);
  }
  return keys;
}

}  // namespace tutti::llm
