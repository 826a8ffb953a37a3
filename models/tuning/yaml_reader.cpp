#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>

#include "models/error.hpp"
#include "models/names.hpp"
#include "models/settings.hpp"
#include "models/tuning/forms.hpp"
#include "models/tuning/nccl_terms.hpp"
#include "models/yaml_document.hpp"

namespace tutti::tuning {
namespace {

constexpr std::size_t max_word = 64;

using Keys = std::vector<std::string_view>;

Bytes to_size(const std::string& text) {
  return same_name(text, "max") ? max_message_bytes : parse_size(text);
}

int to_count(const std::string& text) {
  return parse_count(text, 0, max_table_count);
}

int to_channels(const std::string& text) {
  return parse_count(text, 0, max_table_channels);
}

double to_number(std::string_view text, double least) {
  double number = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || rest != text.data() + text.size() || !std::isfinite(number) || number < least) {
    throw InputError("'{:.64}' is not a number from {} up", text, least);
  }
  return number;
}

Seconds to_time(const std::string& text) {
  return Microseconds(to_number(text, 0));
}

/// "25%" as 1.25.
double to_ratio(const std::string& text) {
  const auto [number, rest] = cut(text, "%");
  if (!text.ends_with('%') || !rest.empty()) throw InputError("'{}' is not a percentage like 2.5%", text);
  return 1 + to_number(number, -100) / 100;
}

bool to_flag(const std::string& text) {
  constexpr auto words = std::to_array<std::string_view>({"false", "true", "no", "yes"});
  return find_name("value", text, words) % 2 == 1;
}

Basis to_basis(const std::string& text) {
  constexpr auto words = std::to_array<std::string_view>({"unknown", "predicted", "measured"});
  return static_cast<Basis>(find_name("basis", text, words));
}

std::string to_algorithm(const std::string& text) {
  std::string name;
  for (const unsigned char letter : text) name += letter == '-' ? '_' : static_cast<char>(std::tolower(letter));
  if (name.empty() || name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
    throw InputError("'{}' is not a name like ring or nvls_tree", text);
  }
  return name;
}

std::string to_nccl_algorithm(const std::string& text) {
  return std::string(nccl_algorithms.at(nccl_algorithm_id(text)));
}

using AlgorithmParser = std::string (*)(const std::string&);

/// Tutti's own names are known only to the layers above.
AlgorithmParser algorithms_of(Library library, std::string_view collective) {
  return library != Library::tutti && nccl_tunes(parse_name<Collective>(collective)) ? to_nccl_algorithm : to_algorithm;
}

std::vector<Curve::Point> to_points(const std::string& text) {
  std::vector<Curve::Point> points;
  for (const std::string& word : split_list(text, ' ')) {
    if (word.empty()) continue;
    if (word.size() > max_word || word.find('=') == std::string::npos) {
      throw InputError("'{:.64}' is not a point like 64K=12.5", word);
    }
    const auto [size, time] = cut(word, "=");
    const Curve::Point point{to_size(size), to_time(time)};
    if (!points.empty() && point.size <= points.back().size) throw InputError("the sizes do not rise at '{}'", word);
    points.push_back(point);
  }
  return points;
}

/// A map whose keys are all among `known`, in any letter case, and each there once.
class Fields {
 public:
  Fields(const YamlSource& document, const YAML::Node& node, const YAML::Mark& mark, std::string_view what,
         const Keys& known)
      : document_(&document), mark_(mark), what_(what) {
    if (!node.IsMap()) throw InputError("{}: {} takes keys, such as '{}'", location(), what, known.front());
    for (const auto& entry : node) {
      const YAML::Mark place = entry.first.Mark();
      const std::string word = entry.first.Scalar().substr(0, max_word);
      auto key = std::ranges::find(known, word);
      if (key == known.end()) key = std::ranges::find_if(known, [&](auto name) { return same_name(name, word); });
      if (key == known.end()) {
        throw InputError("{}: unknown key '{}' in {}; {}", document.at(place), word, what, suggestion(word, known));
      }
      if (has(*key)) throw InputError("{}: '{}' is set twice", document.at(place), *key);
      entries_.push_back({*key, place, entry.second});
    }
  }

  [[nodiscard]] std::string location() const { return document_->at(mark_); }
  [[nodiscard]] bool has(std::string_view key) const { return find(key) != entries_.end(); }

  /// In the file's order.
  [[nodiscard]] Keys keys() const {
    Keys keys;
    for (const Entry& entry : entries_) keys.push_back(entry.key);
    return keys;
  }

  template <class Parse>
  auto value(std::string_view key, Parse parse, std::size_t longest = max_word) const {
    const Entry& entry = require(key);
    try {
      if (!entry.node.IsScalar()) throw InputError("it takes one value");
      if (entry.node.Scalar().size() > longest) throw InputError("it is longer than {} characters", longest);
      return parse(entry.node.Scalar());
    } catch (const InputError& cause) {
      throw InputError("{}: '{}': {}", document_->at(entry.mark), key, cause.what());
    }
  }

  /// Leaves `target` alone without the key.
  template <class Target, class Parse>
  void read(std::string_view key, Target& target, Parse parse) const {
    if (has(key)) target = value(key, parse);
  }

  [[nodiscard]] std::string text(std::string_view key) const {
    const auto verbatim = [](const std::string& text) { return text; };
    return has(key) ? value(key, verbatim, max_table_bytes) : "";
  }

  [[nodiscard]] Fields map(std::string_view key, const Keys& known) const {
    const Entry& entry = require(key);
    return {*document_, entry.node, entry.mark, fmt::format("'{}'", key), known};
  }

  [[nodiscard]] std::vector<Fields> list(std::string_view key, std::string_view what, const Keys& known) const {
    const Entry& entry = require(key);
    if (!entry.node.IsSequence() && !entry.node.IsNull()) {
      throw InputError("{}: '{}' takes a list, with '- ' before each item", document_->at(entry.mark), key);
    }
    std::vector<Fields> items;
    for (const YAML::Node& item : entry.node) items.emplace_back(*document_, item, item.Mark(), what, known);
    return items;
  }

 private:
  struct Entry {
    std::string_view key;
    YAML::Mark mark;
    YAML::Node node;
  };

  [[nodiscard]] std::vector<Entry>::const_iterator find(std::string_view key) const {
    return std::ranges::find(entries_, key, &Entry::key);
  }

  [[nodiscard]] const Entry& require(std::string_view key) const {
    if (!has(key)) throw InputError("{}: {} needs '{}'", location(), what_, key);
    return *find(key);
  }

  const YamlSource* document_;
  YAML::Mark mark_;
  std::string what_;
  std::vector<Entry> entries_;
};

Keys recipe_and(Keys keys) {
  keys.insert(keys.begin(), {"algo", "proto", "channels", "chunk"});
  return keys;
}

Recipe read_recipe(const Fields& fields, AlgorithmParser algorithms) {
  Recipe recipe{fields.value("algo", algorithms), fields.value("proto", parse_name<Protocol>)};
  fields.read("channels", recipe.channels, to_channels);
  fields.read("chunk", recipe.chunk, to_size);
  return recipe;
}

std::optional<Rival> read_rival(const Fields& range, std::string_view key, std::string_view measure,
                                AlgorithmParser algorithms) {
  if (!range.has(key)) return std::nullopt;
  const Fields fields = range.map(key, recipe_and({measure}));
  Rival rival{read_recipe(fields, algorithms)};
  fields.read(measure, rival.ratio, to_ratio);
  return rival;
}

std::pair<Bytes, Bytes> read_ends(const Fields& fields) {
  std::pair<Bytes, Bytes> ends{0, max_message_bytes};
  fields.read("from", ends.first, to_size);
  fields.read("to", ends.second, to_size);
  if (ends.first > ends.second) {
    throw InputError("{}: 'from', {}, is larger than 'to', {}", fields.location(), format_size(ends.first),
                     format_size(ends.second));
  }
  return ends;
}

Range read_range(const Fields& fields, AlgorithmParser algorithms) {
  const auto [from, to] = read_ends(fields);
  Range range{from, to, read_recipe(fields, algorithms)};
  fields.read("at", range.at, to_size);
  fields.read("time_us", range.time, to_time);
  range.runner_up = read_rival(fields, "runner_up", "margin", algorithms);
  range.usual = read_rival(fields, "default", "gain", algorithms);
  range.reason = fields.text("reason");
  if (fields.has("unstable")) {
    const Fields band = fields.map("unstable", {"from", "to", "cause"});
    const auto [least, most] = read_ends(band);
    range.doubt = {least, most, band.text("cause")};
  }
  return range;
}

std::vector<Range> read_ranges(const Fields& collectives, std::string_view collective, Library library) {
  const Keys keys = recipe_and({"from", "to", "at", "time_us", "runner_up", "default", "reason", "unstable"});
  std::multimap<Bytes, std::pair<Range, std::string>> by_start;
  for (const Fields& fields : collectives.list(collective, "a range", keys)) {
    const Range range = read_range(fields, algorithms_of(library, collective));
    by_start.emplace(range.from, std::pair(range, fields.location()));
  }
  std::vector<Range> ranges;
  std::string_view earlier;
  for (const auto& [from, placed] : by_start) {
    if (!ranges.empty() && from <= ranges.back().to) {
      throw InputError("{}: this range overlaps the one at {}: both hold {}{}", placed.second, earlier,
                       format_size(from), from == ranges.back().to ? ", since both ends belong to a range" : "");
    }
    ranges.push_back(placed.first);
    earlier = placed.second;
  }
  return ranges;
}

std::vector<Curve> read_curves(const Fields& collectives, std::string_view collective, Library library) {
  std::vector<Curve> curves;
  for (const Fields& fields : collectives.list(collective, "a curve", recipe_and({"time_us"}))) {
    Curve& curve = curves.emplace_back();
    curve.points = fields.value("time_us", to_points, max_table_bytes);
    if (fields.keys().size() > 1) curve.recipe = read_recipe(fields, algorithms_of(library, collective));
  }
  return curves;
}

/// `jobs` and `curves` are laid out alike. Calls `visit` with each job's shape and its collectives.
template <class Visit>
void visit_jobs(const Fields& top, std::string_view key, Visit visit) {
  Keys names;
  for (const Collective collective : every<Collective>()) names.push_back(name_of(collective));
  for (const Fields& job : top.list(key, "a job", {"ranks", "nodes", "domains", "collectives"})) {
    Shape shape;
    job.read("ranks", shape.ranks, to_count);
    job.read("nodes", shape.nodes, to_count);
    job.read("domains", shape.domains, to_count);
    visit(shape, job.map("collectives", names));
  }
}

void read_head(const Fields& top, Table& table) {
  table.library = top.value("library", parse_name<Library>);
  top.read("basis", table.basis, to_basis);
  if (top.has("system")) {
    const Fields system =
        top.map("system", {"topology", "device", "gpus_per_node", "nodes_per_domain", "shares_device"});
    table.system = {system.text("topology"), system.text("device")};
    system.read("gpus_per_node", table.system.gpus_per_node, to_count);
    system.read("nodes_per_domain", table.system.nodes_per_domain, to_count);
    system.read("shares_device", table.system.shares_device, to_flag);
  }
  if (top.has("calls")) {
    const Fields calls = top.map("calls", {"dtype", "op", "root", "graph", "direct"});
    calls.read("dtype", table.type, parse_name<DataType>);
    calls.read("op", table.op, parse_name<ReduceOp>);
    calls.read("root", table.root, to_count);
    calls.read("graph", table.graph, to_flag);
    calls.read("direct", table.direct, to_flag);
  }
}

/// Whoever deletes a job by hand need not find its curves too.
void attach_curves(const Fields& top, ReadTable& read) {
  using Owner = std::tuple<int, int, int, Collective>;
  std::map<Owner, Section*> owners;
  for (TunedJob& job : read.table.jobs) {
    for (Section& section : job.sections) {
      owners.emplace(Owner(job.shape.ranks, job.shape.nodes, job.shape.domains, section.collective), &section);
    }
  }
  visit_jobs(top, "curves", [&](const Shape& shape, const Fields& collectives) {
    for (const std::string_view name : collectives.keys()) {
      const std::vector<Curve> curves = read_curves(collectives, name, read.table.library);
      const auto owner = owners.find({shape.ranks, shape.nodes, shape.domains, parse_name<Collective>(name)});
      if (owner != owners.end()) {
        owner->second->curves.insert(owner->second->curves.end(), curves.begin(), curves.end());
      } else if (read.notes.empty()) {
        read.notes.push_back(collectives.location() + ": left out curves of a job or collective that is not in 'jobs'");
      }
    }
  });
}

}  // namespace

ReadTable read_yaml_table(const std::string& path) {
  const YamlSource document{path, read_yaml_file(path, max_table_bytes)};
  const YAML::Node root = parse_document(document, table_schema, "library: nccl");
  for (const char* key : {"extends", "node", "gpu", "nvlink", "network"}) {
    if (value_named(root, key) && !value_named(root, "jobs")) {
      throw InputError("{}: this is a topology, not a tuning table; 'tutti tune' makes a table from it",
                       document.at(root.Mark()));
    }
  }
  const Fields top(document, root, root.Mark(), "a tuning table",
                   {"schema", "library", "basis", "system", "calls", "jobs", "curves"});

  ReadTable read;
  read_head(top, read.table);
  read.has_calls = top.has("calls");
  visit_jobs(top, "jobs", [&](const Shape& shape, const Fields& collectives) {
    read.table.jobs.push_back({shape, {}});
    for (const std::string_view name : collectives.keys()) {
      read.table.jobs.back().sections.push_back(
          {parse_name<Collective>(name), read_ranges(collectives, name, read.table.library)});
    }
  });
  if (top.has("curves")) attach_curves(top, read);
  return read;
}

}  // namespace tutti::tuning
