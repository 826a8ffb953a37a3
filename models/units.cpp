#include "models/units.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>

#include <array>
#include <charconv>
#include <cmath>

#include "models/error.hpp"
#include "models/unit_table.hpp"

namespace tutti {
namespace {

struct Quantity {
  double number = 0;
  std::string unit;
};

Quantity split(std::string_view text, std::string_view example) {
  const std::string trimmed = boost::trim_copy(std::string(text));
  double number = 0;
  const auto [rest, error] = std::from_chars(trimmed.data(), trimmed.data() + trimmed.size(), number);
  if (error != std::errc{} || !std::isfinite(number)) throw InputError("'{}' is not a value like {}", text, example);
  if (number < 0) throw InputError("'{}' is negative", text);
  if (*rest == ',') throw InputError("'{}' has a comma in its number; write it like {}", text, example);

  std::string_view unit = rest;
  for (const std::string_view space : {"\u00a0", "\u202f"}) {  // Datasheets set units off with no-break spaces.
    if (unit.starts_with(space)) unit.remove_prefix(space.size());
  }
  return {number, boost::trim_copy(std::string(unit))};
}

UnitTable bandwidth_units() {
  const UnitTable prefixes = {{"", 1},     {"k", 1e3},     {"K", 1e3},     {"M", 1e6},     {"G", 1e9},
                              {"T", 1e12}, {"Ki", 0x1p10}, {"Mi", 0x1p20}, {"Gi", 0x1p30}, {"Ti", 0x1p40}};
  UnitTable units;
  for (const auto& [prefix, factor] : prefixes) {
    for (const char* bytes : {"B/s", "Bps", "B/sec", "Byte/s", "byte/s", "Bytes/s", "bytes/s", "Bytes/sec"})
      units[prefix + bytes] = factor;
    for (const char* bits : {"b/s", "bps", "b/sec", "bit/s", "Bit/s", "bits/s", "bit/sec", "bits/sec"})
      units[prefix + bits] = factor / 8;
  }
  return units;
}

}  // namespace

double scaled(std::string_view text, const UnitTable& units, std::string_view example) {
  const Quantity quantity = split(text, example);
  const auto unit = units.find(quantity.unit);
  if (unit != units.end()) return quantity.number * unit->second;
  if (quantity.unit.empty()) throw InputError("'{}' needs a unit, as in {}", text, example);
  throw InputError("'{}' has an unknown unit '{}'; write it like {}", text, quantity.unit, example);
}

Bandwidth parse_bandwidth(std::string_view text) {
  static const UnitTable units = bandwidth_units();
  const double rate = scaled(text, units, "'400 Gb/s' (bits) or '50 GB/s' (bytes)");
  if (rate < 1e3 || rate > 1e18) throw InputError("'{}' is not between 1 kB/s and 1,000,000 TB/s", text);
  return {rate};
}

Seconds parse_long_duration(std::string_view text) {
  static const UnitTable units = {{"min", 60},       {"s", 1},          {"ms", 1e-3},   {"us", 1e-6},
                                  {"\u00b5s", 1e-6}, {"\u03bcs", 1e-6}, {"usec", 1e-6}, {"ns", 1e-9}};
  return Seconds(scaled(boost::to_lower_copy(std::string(text)), units, "'1.5 us' (s, ms, us or ns)"));
}

Seconds parse_duration(std::string_view text) {
  const Seconds duration = parse_long_duration(text);
  if (duration > std::chrono::minutes(1)) throw InputError("'{}' is longer than a minute", text);
  return duration;
}

double parse_percentage(std::string_view text) {
  const double percent = scaled(text, {{"%", 1}}, "'85%'");
  if (percent < 1 || percent > 100) throw InputError("'{}' is not between 1% and 100%", text);
  return percent / 100;
}

double parse_ratio(std::string_view text) {
  const double ratio = scaled(text, {{"", 1}, {":1", 1}}, "'2' or '2:1'");
  if (ratio < 1 || ratio > 1000) throw InputError("'{}' is not between 1 and 1000", text);
  return ratio;
}

double parse_factor(std::string_view text) {
  const double factor = scaled(text, {{"", 1}}, "'0.5'");
  if (factor > 10'000) throw InputError("'{}' is more than 10,000", text);
  return factor;
}

int parse_count(std::string_view text, int least, int most) {
  const auto [number, unit] = split(text, "'8'");
  if (!unit.empty() || number != std::floor(number) || number < least || number > most) {
    throw InputError("'{}' is not a whole number from {} to {}", text, least, most);
  }
  return static_cast<int>(number);
}

int parse_token_count(std::string_view text, int most) {
  const Bytes tokens = parse_size(text);
  if (tokens < 1 || tokens > static_cast<Bytes>(most)) throw InputError("'{}' is not from 1 to {} tokens", text, most);
  return static_cast<int>(tokens);
}

Bytes parse_size(std::string_view text) {
  constexpr std::string_view example = "'4096', '64K' or '1G'";
  static const UnitTable units = [] {
    UnitTable table = {{"", 1}, {"b", 1}};
    for (const auto& [prefix, factor] : UnitTable{{"k", 0x1p10}, {"m", 0x1p20}, {"g", 0x1p30}, {"t", 0x1p40}}) {
      for (const char* suffix : {"", "b", "ib"}) table[prefix + suffix] = factor;
    }
    return table;
  }();
  // A unit in lower case throughout tells nothing, but "Gb" is how bits are written.
  const std::string unit = split(text, example).unit;
  if (unit.size() > 1 && unit.ends_with('b') && std::string_view("KMGT").find(unit.front()) != std::string::npos) {
    throw InputError("'{}' is in bits; give a size in bytes, as in '64 {}iB'", text, unit.front());
  }
  const double bytes = scaled(boost::to_lower_copy(std::string(text)), units, example);
  if (bytes > max_message_bytes) throw InputError("'{}' is past the limit of {}", text, format_size(max_message_bytes));
  if (bytes != std::floor(bytes)) throw InputError("'{}' is not a whole number of bytes", text);
  return static_cast<Bytes>(bytes);
}

std::string format_size(Bytes bytes) {
  constexpr std::array units = {"B", "KiB", "MiB", "GiB", "TiB"};
  std::size_t unit = 0;
  for (; bytes != 0 && bytes % 1024 == 0 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{} {}", bytes, units.at(unit));
}

}  // namespace tutti
