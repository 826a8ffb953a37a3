#include <fmt/ranges.h>

#include <algorithm>

#include "algorithms/registry.hpp"
#include "cli/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/json_fields.hpp"
#include "cli/prediction/compare_page.hpp"
#include "cli/prediction/explanation_report.hpp"
#include "cli/prediction/token_systems.hpp"
#include "cli/prediction/trust_report.hpp"
#include "cli/progress_line.hpp"
#include "cli/report.hpp"
#include "cli/token_options.hpp"
#include "models/error.hpp"
#include "models/names.hpp"
#include "models/text_file.hpp"
#include "models/topology_file.hpp"
#include "sim/prediction.hpp"

namespace tutti::cli {
namespace {

constexpr Bytes default_last_size = Bytes{8} << 30;

/// The topology's own library, unless an algorithm is forced that only Tutti has.
Library library_of(const Topology& topology, const SharedOptions& shared, const SimOptions& options) {
  if (options.library) return parse_name<Library>(*options.library);
  const auto has_it = [&](std::span<const Algorithm> algorithms) {
    return std::ranges::any_of(algorithms,
                               [&](const Algorithm& algorithm) { return same_name(algorithm.name, shared.algorithm); });
  };
  return has_it(all_algorithms()) && !has_it(vendor_algorithms()) ? Library::tutti : topology.default_library();
}

std::vector<Neighbour> neighbours_of(const SimOptions& options) {
  std::vector<Neighbour> neighbours;
  for (const std::string& text : options.alongside) {
    const std::size_t colon = text.find(':');
    if (colon == std::string::npos)
      throw InputError("--alongside {}: expected COLLECTIVE:SIZE, as in all_to_all:256M", text);
    neighbours.push_back({parse_name<Collective>(text.substr(0, colon)), parse_size(text.substr(colon + 1))});
  }
  if ((options.trace_file || options.explain) && !neighbours.empty()) {
    throw InputError("--explain and --trace describe one collective, so they cannot go with --alongside");
  }
  return neighbours;
}

Question question_of(const Topology& topology, const SharedOptions& shared, const SimOptions& options) {
  const Library library = library_of(topology, shared, options);
  expect_no_other_costs(options.overrides, library);
  if (options.direct && library != Library::tutti) throw InputError("--direct is for --library tutti");
  Question question{.call = shared.call(),
                    .sizes = shared.sizes(default_last_size),
                    .constraints = shared.constraints(library),
                    .detail = options.exact ? Detail::exact : Detail::folded,
                    .neighbours = neighbours_of(options),
                    .explain = options.explain,
                    .trace = options.trace_file.has_value(),
                    .library = library,
                    .direct = options.direct};
  if (question.trace && question.sizes.size() != 1) throw InputError("--trace needs one size, as in --sizes 1M");
  return question;
}

/// Without a size on the command line, all get as many GPUs as the first.
std::vector<Fabric> fabrics_of(const SimOptions& options) {
  std::vector<Fabric> fabrics;
  JobSize size = options.size;
  for (const std::string& name : options.topologies) {
    Topology topology = load_topology(name, options.overrides);
    if (options.trace_file) expect_not_among(inputs_of(name, options.overrides), *options.trace_file);
    if (options.page_file) expect_free_outputs(inputs_of(name, options.overrides), {options.page_file});
    Placement seats = place(topology, size);
    fabrics.emplace_back(std::move(topology), std::move(seats));
    if (!size.nodes && !size.ranks) size.gpus = fabrics.front().ranks();
  }
  return fabrics;
}

Json predicted_collective(const Fabric& fabric, const Question& question, const SimOptions& options) {
  Json system = {{"library", name_of(question.library)},
                 {"dtype", name_of(question.call.type)},
                 {"op", name_of(question.call.op)},
                 {"results", Json::array()}};
  for (const Prediction& prediction : predict(fabric, question, progress_line(fabric.topology().name))) {
    const Call call = question.call.at_size(prediction.size, fabric.ranks());
    Json result = result_record(call, fabric.ranks(), prediction.size, prediction.time, prediction.choice);
    if (!question.neighbours.empty()) result["alone_us"] = Microseconds(prediction.time_alone).count();
    for (const Seconds time : prediction.neighbour_times) result["alongside_us"].push_back(Microseconds(time).count());
    result["trust"] = trust_record(trust_of(fabric, question, prediction.size));
    if (prediction.explanation) result["explanation"] = explanation_record(*prediction.explanation, prediction.time);
    if (options.page_file && question.neighbours.empty())
      result["busiest_links"] = links_record(prediction.links, prediction.time);
    if (options.trace_file) replace_file(*options.trace_file, prediction.trace);
    system["results"].push_back(result);
    system["left_out"] = prediction.omissions;
  }
  for (const Json& omission : system["left_out"])
    fmt::print(stderr, "tutti: left out, though it may be faster: {}\n", omission.get<std::string>());
  return system;
}

Json predict_system(const Fabric& fabric, const SharedOptions& shared, const SimOptions& options) {
  const Seat& last = fabric.seats().back();
  Json system = {{"topology", fabric.topology().name},
                 {"library", ""},
                 {"projected", fabric.topology().projected},
                 {"gpus", fabric.ranks()},
                 {"nodes", last.node + 1},
                 {"nvlink_domains", last.domain + 1},
                 {"shares_a_device", share_a_device(fabric.seats())}};
  if (const std::optional<TokenPhase> phase = token_phase_of(shared)) {
    TokenQuestion question = token_question_of(*phase, shared, options);
    question.neighbours = neighbours_of(options);
    system.update(predicted_tokens(fabric, question, options));
  } else {
    system.update(predicted_collective(fabric, question_of(fabric.topology(), shared, options), options));
  }
  return system;
}

std::string describe(const Json& system) {
  return fmt::format("{} with {}: {} in {} and {}{}", text_in(system, "topology"), text_in(system, "library"),
                     system["shares_a_device"] == true ? counted_in(system, "gpus", "rank") + " on one device"
                                                       : counted_in(system, "gpus", "GPU"),
                     counted_in(system, "nodes", "node"), counted_in(system, "nvlink_domains", "NVLink domain"),
                     system["projected"] == true ? "; projected from announced figures" : "");
}

/// A row for each system and size.
Json long_form(const Json& systems) {
  Json rows = Json::array();
  for (const Json& system : systems) {
    for (const Json& result : system["results"]) {
      rows.push_back({{"topology", system["topology"]}, {"projected", system["projected"]}, {"gpus", system["gpus"]}});
      rows.back().update(result);
      rows.back()["library"] = system["library"];
      for (const char* key : {"dtype", "hidden", "topk", "experts", "routing"}) {
        if (result.contains("tokens")) rows.back()[key] = system[key];
      }
    }
  }
  return rows;
}

void print_side_by_side(const SharedOptions& shared, const SimOptions& options, const Json& systems) {
  const std::optional<TokenPhase> phase = token_phase_of(shared);
  const std::vector<Neighbour> neighbours = neighbours_of(options);
  const auto first = text_in(systems.front(), "topology");
  std::vector<std::string> notes = {
      "Predicted " + (phase ? describe_tokens(token_shape_of(shared), *phase) + "; the slowest rank, over many routings"
                            : fmt::format("{} of {}", name_of(shared.call().collective), name_of(shared.call().type)))};
  std::vector<std::vector<Column>> columns = {
      {phase ? Column{"/0/tokens", "tokens"} : Column{"/0/bytes", "size", "(B)", 12}}};
  for (std::size_t i = 0; i < systems.size(); ++i) {
    const std::string pointer = fmt::format("/{}", i);
    notes.push_back(describe(systems[i]));
    const auto of_system = static_cast<std::ptrdiff_t>(notes.size());
    for (const Json& result : systems[i]["results"]) {
      const std::string note = "  " + text_in(result["trust"], "note");
      if (std::count(notes.begin() + of_system, notes.end(), note) == 0) notes.push_back(note);
    }
    const std::string group = systems.size() > 1 ? text_in(systems[i], "topology") : "";
    columns.push_back(phase ? token_columns(pointer, group) : speed_columns(pointer, group));
    const bool has_modes = phase && systems[i]["library"] != name_of(Library::tutti);
    const char* way = has_modes ? "mode" : "algo";
    columns.push_back(phase ? std::vector<Column>{{fmt::format("{}/{}", pointer, way), way, "", has_modes ? 16 : 9}}
                            : choice_columns(pointer));
    columns.push_back({{pointer + "/error", "error", "(median)"}});
    if (!neighbours.empty()) columns.push_back({{pointer + "/alone_us", "alone", "(us)", 11}});
    for (std::size_t other = 0; other < neighbours.size(); ++other) {
      const std::string title(name_of(neighbours[other].collective));
      columns.push_back({{fmt::format("{}/alongside_us/{}", pointer, other), title, "(us)", 14}});
    }
    if (i > 0) columns.push_back({{pointer + "/ratio", "ratio", "", 7}});
  }
  if (systems.size() > 1)
    notes.push_back(fmt::format("ratio: the time over that of {0}; above 1, {0} is faster", first));

  const Table table(notes, columns);
  for (std::size_t size = 0; size < systems.front()["results"].size(); ++size) {
    Json row = Json::array();
    for (const Json& system : systems) row.push_back(system["results"][size]);
    for (Json& result : row) result["error"] = trust_cell(result["trust"]);
    table.print(row);
  }
  for (const Json& system : systems) {
    for (const Json& result : system["results"]) {
      if (options.explain) print_explanation(text_in(system, "topology"), result);
    }
  }
}

void print(const SharedOptions& shared, const SimOptions& options, const Json& systems, const Json& json_fields) {
  if (shared.format() == Format::table) return print_side_by_side(shared, options, systems);
  if (shared.format() == Format::csv) return print_csv(long_form(systems));
  Json document = {{"schema", 1}};
  for (const char* key : {"library", "dtype", "op"}) {
    if (systems.front().contains(key)) document[key] = systems.front()[key];
  }
  document.update(json_fields);
  print_json(document);
}

Json predict_systems(const std::vector<Fabric>& fabrics, const SharedOptions& shared, const SimOptions& options) {
  if (shared.format() == Format::csv && options.explain) throw InputError("--explain needs --format table or json");
  Json systems = Json::array();
  for (const Fabric& fabric : fabrics) systems.push_back(predict_system(fabric, shared, options));
  return systems;
}

}  // namespace

void sim(const SharedOptions& shared, const SimOptions& options) {
  const Json systems = predict_systems(fabrics_of(options), shared, options);
  print(shared, options, systems, systems.front());
}

void compare(const SharedOptions& shared, const SimOptions& options) {
  const std::vector<Fabric> fabrics = fabrics_of(options);
  Json systems = predict_systems(fabrics, shared, options);
  for (Json& system : systems) {
    for (std::size_t size = 0; size < system["results"].size(); ++size) {
      const auto time_of = [&](const Json& one) { return figure_in(one["results"][size], "time_us"); };
      system["results"][size]["ratio"] = time_of(system) / time_of(systems.front());
    }
  }
  if (options.page_file) {  // First, so that a reader who closes the pipe early still gets it.
    replace_file(*options.page_file, compare_page(systems, text_in(systems.front(), "dtype"), fabrics));
    for (Json& system : systems) {
      for (Json& result : system["results"]) result.erase("busiest_links");
    }
  }
  print(shared, options, systems, {{"systems", systems}});
}

}  // namespace tutti::cli
