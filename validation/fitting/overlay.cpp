#include "validation/fitting/overlay.hpp"

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <filesystem>

#include "models/evidence.hpp"
#include "models/text_file.hpp"
#include "models/topology_file.hpp"
#include "validation/accuracy.hpp"

namespace tutti {
namespace {

class TopologyWriter {
 public:
  explicit TopologyWriter(const std::string& comment) {
    yaml_ << YAML::Comment(comment) << YAML::BeginMap << "schema" << 1;
  }

  void set(const std::string& path, const std::string& value) { yaml_ << path << value; }
  void set_fitted(const Calibration::Value& value) {
    yaml_ << value.parameter.path << YAML::Flow << YAML::BeginMap << "value" << value.after << "origin"
          << "fitted";
    if (value.error > 0) yaml_ << "error" << fmt::format("{:.0f}%", std::max(1.0, 100 * value.error));
    yaml_ << YAML::EndMap;
  }
  void set_validated(const std::vector<std::string>& records, bool of_tokens) {
    if (!records.empty()) yaml_ << (of_tokens ? "moe.validated" : "validated") << records;
  }

  std::string finish() {
    yaml_ << YAML::EndMap << YAML::Newline;
    return yaml_.c_str();
  }

 private:
  YAML::Emitter yaml_;
};

/// A record for each kind of call and shape of job. It is of the library's own choices on separate GPUs, as
/// `tutti sim` predicts by default.
std::vector<std::string> records_of(std::span<const Scored> points, const Topology& topology, bool held_out) {
  std::map<std::tuple<std::string, Library, Collective, Arithmetic, int, int, bool, std::string>, std::vector<Scored>>
      groups;
  for (const Scored& point : points) {
    const Measurement& measured = point.measured;
    const bool forced = !measured.algorithm.empty() || measured.protocol || measured.channels;
    const Library library = measured.library.value_or(Library::tutti);
    if (measured.shares_gpus || (forced && library != Library::tutti)) continue;
    const int domains = seats_of(measured, topology).back().domain + 1;
    std::string costs = section_of(library);
    std::string exchange;
    if (const std::optional<TokenExchange>& tokens = measured.exchange) {
      const auto mode = tokens->mode.empty() ? std::nullopt : std::optional(tokens->mode);
      const TokenMode& known = *token_modes_of(topology, tokens->library, mode).front();
      costs = "moe." + known.path();
      exchange = exchange_of(known, tokens->phase, tokens->shape);
    }
    groups[{exchange, library, measured.call.collective, arithmetic_of(measured.call), domains, measured.ranks,
            measured.graph, costs}]
        .push_back(point);
  }
  std::vector<std::string> texts;
  for (const auto& [key, members] : groups) {
    const auto& [exchange, library, collective, arithmetic, domains, gpus, graph, costs] = key;
    const auto [smallest, largest] =
        std::ranges::minmax(members, {}, [](const Scored& point) { return point.measured.size; });
    const ErrorFigures figures = figures_of(members);
    texts.push_back(ErrorRecord{library, collective, arithmetic, gpus, domains, smallest.measured.size,
                                largest.measured.size, graph, figures.points, held_out, figures.median, figures.p90,
                                digest_of(topology, costs), exchange}
                        .text());
  }
  return texts;
}

}  // namespace

std::string overlay_yaml(const std::string& base, const std::vector<std::string>& overrides,
                         const Calibration& calibration) {
  TopologyWriter writer(fmt::format("Fitted to {} measurements by `tutti calibrate`.", calibration.after.size()));
  writer.set("extends", base);
  const bool of_tokens = calibration.after.at(0).measured.exchange.has_value();
  if (!of_tokens) writer.set("timed_as", calibration.after.at(0).measured.graph ? "graphs" : "launches");
  for (auto override = overrides.begin(); override != overrides.end(); ++override) {
    const std::string path = cut(*override, "=").first;
    const bool set_again = std::any_of(override + 1, overrides.end(),
                                       [&](const std::string& later) { return cut(later, "=").first == path; });
    const bool fitted = std::ranges::any_of(calibration.values, [&](const Calibration::Value& value) {
      return value.undetermined.empty() && value.parameter.path == path;
    });
    if (!set_again && !fitted && path != "timed_as") writer.set(path, cut(*override, "=").second);
  }
  std::vector<std::string> all_changes = overrides;
  for (const Calibration::Value& value : calibration.values) {
    if (!value.undetermined.empty()) continue;
    writer.set_fitted(value);
    all_changes.push_back(value.parameter.path + "=" + value.after);
  }
  const Topology result = load_topology(calibration.after.at(0).measured.topology, all_changes);
  writer.set_validated(records_of(calibration.held_out, result, true), of_tokens);
  return writer.finish();
}

void write_files(const std::string& folder, const Files& files) {
  for (const auto& [name, text] : files) {
    const std::filesystem::path path = std::filesystem::path(folder) / name;
    std::filesystem::create_directories(path.parent_path());
    replace_file(path.string(), text);
  }
}

Files fitted_files(const Calibration& calibration) {
  std::map<std::string, TopologyWriter> writers;
  for (const Calibration::Value& value : calibration.values) {
    writers.try_emplace(value.parameter.part, "Written by `tutti calibrate --presets`; see docs/accuracy.md.")
        .first->second.set_fitted(value);
  }
  Files files;
  for (auto& [part, writer] : writers) files[part] = writer.finish();
  return files;
}

Files validated_files(std::span<const Scored> points, bool held_out) {
  std::map<std::pair<std::string, bool>, std::vector<Scored>> by_preset;
  for (const Scored& point : points)
    by_preset[{point.measured.topology, point.measured.exchange.has_value()}].push_back(point);
  const std::string of_all_tokens = "parts/moe";
  std::map<std::string, std::vector<std::string>> records;
  for (const auto& [key, members] : by_preset) {
    std::ranges::move(records_of(members, load_topology(key.first), held_out),
                      std::back_inserter(records[key.second ? of_all_tokens : key.first]));
  }
  Files files;
  for (const auto& [name, texts] : records) {
    TopologyWriter writer("Written by `tutti validate --record`; see docs/accuracy.md.");
    writer.set_validated(texts, name == of_all_tokens);
    files[name + ".yaml"] = writer.finish();
  }
  return files;
}

}  // namespace tutti
