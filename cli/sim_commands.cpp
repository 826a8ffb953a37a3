#include <unistd.h>

#include "cli/commands.hpp"
#include "cli/explanation_report.hpp"
#include "cli/report.hpp"
#include "models/error.hpp"
#include "models/names.hpp"
#include "models/text_file.hpp"
#include "models/topology_file.hpp"
#include "sim/prediction.hpp"

namespace tutti::cli {
namespace {

constexpr Bytes default_last_size = Bytes{8} << 30;

Question question_of(const SharedOptions& shared, const SimOptions& options) {
  if (options.library != "tutti") {
    throw InputError("there is no profile of the library '{}'; only 'tutti' can be predicted", options.library);
  }
  Question question{.call = shared.call(),
                    .sizes = shared.sizes(default_last_size),
                    .constraints = shared.constraints(),
                    .detail = options.exact ? Detail::exact : Detail::folded,
                    .explain = options.explain,
                    .trace = options.trace_file.has_value()};
  for (const std::string& text : options.alongside) {
    const std::size_t colon = text.find(':');
    if (colon == std::string::npos)
      throw InputError("--alongside {}: expected COLLECTIVE:SIZE, as in all_to_all:256M", text);
    question.neighbours.push_back({parse_name<Collective>(text.substr(0, colon)), parse_size(text.substr(colon + 1))});
  }
  if (question.trace && question.sizes.size() != 1) throw InputError("--trace needs one size, as in --sizes 1M");
  if (question.explain && shared.format() == Format::csv) throw InputError("--explain needs --format table or json");
  if ((question.trace || question.explain) && !question.neighbours.empty()) {
    throw InputError("--explain and --trace describe one collective, so they cannot go with --alongside");
  }
  return question;
}

/// Without a size on the command line, all get as many GPUs as the first.
std::vector<Fabric> fabrics_of(const SimOptions& options) {
  std::vector<Fabric> fabrics;
  JobSize size = options.size;
  for (const std::string& name : options.topologies) {
    Topology topology = load_topology(name, options.overrides);
    Placement seats = place(topology, size);
    fabrics.emplace_back(std::move(topology), std::move(seats));
    if (!size.nodes) size.gpus = fabrics.front().ranks();
  }
  return fabrics;
}

/// A line that rewrites itself on a terminal, and a new one every few seconds elsewhere.
Progress progress_line(const std::string& topology) {
  using Clock = std::chrono::steady_clock;
  return [name = printable(topology), on_terminal = isatty(STDERR_FILENO) != 0, last = Clock::now()](
             std::string_view things, std::size_t done, std::size_t total) mutable {
    if (on_terminal) fmt::print(stderr, "\r\033[K");
    if (done == total || (!on_terminal && Clock::now() - last < std::chrono::seconds(3))) return;
    last = Clock::now();
    fmt::print(stderr, "{}: {} of {} {}{}", name, done, total, things, on_terminal ? "" : "\n");
  };
}

Json predict_system(const Fabric& fabric, const Question& question, const SimOptions& options) {
  const Seat& last = fabric.seats().back();
  Json system = {{"topology", fabric.topology().name},
                 {"projected", fabric.topology().projected},
                 {"gpus", fabric.ranks()},
                 {"nodes", last.node + 1},
                 {"nvlink_domains", last.domain + 1},
                 {"results", Json::array()}};
  for (const Prediction& prediction : predict(fabric, question, progress_line(fabric.topology().name))) {
    const Call call = question.call.at_size(prediction.size, fabric.ranks());
    Json result = result_record(call, fabric.ranks(), prediction.size, prediction.time, prediction.choice);
    if (!question.neighbours.empty()) result["alone_us"] = Microseconds(prediction.time_alone).count();
    for (const Seconds time : prediction.neighbour_times) result["alongside_us"].push_back(Microseconds(time).count());
    if (prediction.explanation) result["explanation"] = explanation_record(*prediction.explanation, prediction.time);
    if (options.trace_file) replace_file(*options.trace_file, prediction.trace);
    system["results"].push_back(result);
    system["left_out"] = prediction.omissions;
  }
  for (const Json& omission : system["left_out"])
    fmt::print(stderr, "tutti: left out, though it may be faster: {}\n", omission.get<std::string>());
  return system;
}

Json document_for(const Question& question) {
  return {
      {"schema", 1}, {"library", "tutti"}, {"dtype", name_of(question.call.type)}, {"op", name_of(question.call.op)}};
}

std::string heading(const Question& question) {
  return fmt::format("Predicted {} of {}, with Tutti's own algorithms and costs", name_of(question.call.collective),
                     name_of(question.call.type));
}

std::string describe(const Json& system) {
  const auto counted = [&](const char* key, const char* noun) {
    return fmt::format("{} {}{}", system[key].get<int>(), noun, system[key] == 1 ? "" : "s");
  };
  return fmt::format("{}: {} in {} and {}{}", system["topology"].get<std::string>(), counted("gpus", "GPU"),
                     counted("nodes", "node"), counted("nvlink_domains", "NVLink domain"),
                     system["projected"] == true ? "; projected from announced figures" : "");
}

/// A row for each system and size.
Json long_form(const Json& systems) {
  Json rows = Json::array();
  for (const Json& system : systems) {
    for (const Json& result : system["results"]) {
      rows.push_back({{"topology", system["topology"]}, {"projected", system["projected"]}, {"gpus", system["gpus"]}});
      rows.back().update(result);
    }
  }
  return rows;
}

void print_side_by_side(const Question& question, const Json& systems) {
  const auto first = systems.front()["topology"].get<std::string>();
  std::vector<std::string> notes = {heading(question)};
  std::vector<std::vector<Column>> columns = {{{"/0/bytes", "size", "(B)", 12}}};
  for (std::size_t i = 0; i < systems.size(); ++i) {
    const std::string pointer = fmt::format("/{}", i);
    notes.push_back(describe(systems[i]));
    columns.push_back(speed_columns(pointer, systems.size() > 1 ? systems[i]["topology"].get<std::string>() : ""));
    columns.push_back(choice_columns(pointer));
    if (!question.neighbours.empty()) columns.push_back({{pointer + "/alone_us", "alone", "(us)", 11}});
    for (std::size_t other = 0; other < question.neighbours.size(); ++other) {
      const std::string title(name_of(question.neighbours[other].collective));
      columns.push_back({{fmt::format("{}/alongside_us/{}", pointer, other), title, "(us)", 14}});
    }
    if (i > 0) columns.push_back({{pointer + "/ratio", "ratio", "", 7}});
  }
  if (systems.size() > 1)
    notes.push_back(fmt::format("ratio: the time over that of {0}; above 1, {0} is faster", first));

  const Table table(notes, columns);
  for (std::size_t size = 0; size < question.sizes.size(); ++size) {
    Json row = Json::array();
    for (const Json& system : systems) row.push_back(system["results"][size]);
    table.print(row);
  }
  for (const Json& system : systems) {
    for (const Json& result : system["results"]) {
      if (question.explain) print_explanation(system["topology"].get<std::string>(), result);
    }
  }
}

void print(Format format, const Question& question, const Json& systems, const Json& json_fields) {
  if (format == Format::table) return print_side_by_side(question, systems);
  if (format == Format::csv) return print_csv(long_form(systems));
  Json document = document_for(question);
  document.update(json_fields);
  print_json(document);
}

}  // namespace

void sim(const SharedOptions& shared, const SimOptions& options) {
  const Format format = shared.format();
  const Question question = question_of(shared, options);
  const Json system = predict_system(fabrics_of(options).front(), question, options);
  print(format, question, Json::array({system}), system);
}

void compare(const SharedOptions& shared, const SimOptions& options) {
  const Format format = shared.format();
  const Question question = question_of(shared, options);
  Json systems = Json::array();
  for (const Fabric& fabric : fabrics_of(options)) {
    systems.push_back(predict_system(fabric, question, options));
    for (std::size_t size = 0; size < question.sizes.size(); ++size) {
      const auto time_of = [&](const Json& system) { return system["results"][size]["time_us"].get<double>(); };
      systems.back()["results"][size]["ratio"] = time_of(systems.back()) / time_of(systems.front());
    }
  }
  print(format, question, systems, {{"systems", systems}});
}

}  // namespace tutti::cli
