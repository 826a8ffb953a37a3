#include <algorithm>
#include <span>

#include "models/placement.hpp"
#include "models/settings.hpp"
#include "validation/results/formats.hpp"
#include "validation/results/json_tree.hpp"
#include "validation/results/records.hpp"
#include "validation/results/run.hpp"

namespace tutti::results {
namespace {

Record record_of(const JsonValue& value) {
  return [&value](std::string_view name) { return value[name].text; };
}

void read_setup(const JsonValue& document, Run& run, Collector& collector) {
  if (const auto& arguments = document["args"].children; !arguments.empty()) {
    const std::string_view program = arguments.front().text;
    run.declared = test_named_in(program.substr(program.rfind('/') + 1));
  }
  if (document.has("nccl_version")) run.set_version_code(document["nccl_version"].text);
  if (document.has("rccl_version")) {
    run.set_library(Library::rccl);
    run.set_version_code(document["rccl_version"].text);
  }
  for (const JsonValue& variable : document["env"].children) {
    collector.move_to(variable.line);
    const auto [name, value] = cut(variable.text, "=");
    run.set_variable(name, value, collector);
  }
  run.failed = number_in(document["out_of_bounds"]["count"].text).value_or(0) > 0;

  const JsonValue& config = document["config"];
  collector.move_to(std::max(config.line, document.line));
  const auto count = [&](std::string_view name) { return config.has(name) ? parse_ranks(config[name].text) : 1; };
  run.ranks_per_device = parse_ranks(std::to_string(std::int64_t{count("nthreads")} * count("ngpus")));
  run.shared.graph = number_in(config["graph"].text).value_or(0) > 0;
  for (const JsonValue& device : config["devices"].children) {
    collector.move_to(device.line);
    run.add_device(parse_count(device["rank"].text, 0, max_job_ranks - 1),
                   {device["hostname"].text, device["device"].text + " " + device["device_hex"].text,
                    device.has("group") ? parse_count(device["group"].text, 0, max_job_ranks) : 0},
                   device["device_info"].text);
  }
  if (run.devices.contains(1)) run.ranks_per_device = 1;  // Every rank is listed.
}

void read_result(const JsonValue& result, Run& run, Collector& collector) {
  collector.move_to(result.line);
  Row row{result.line, parse_size(result["size"].text), parse_size(result["count"].text), result["type"].text,
          result["redop"].text};
  if (row.size == 0 || row.count == 0) return;
  const JsonValue& out_of_place = result["out_of_place"];
  const JsonValue& in_place = result["in_place"];
  const JsonValue& timing = out_of_place.children.empty() ? in_place : out_of_place;
  if (timing.has("cpu_time")) return collector.leave_out(with_cpu_time);
  if (timing.children.empty()) return collector.leave_out("cut short");
  if (&timing == &in_place) collector.remark(in_place_only);

  const std::string root = replaced(result["root"].text, " ", "");
  if (!root.empty() && root != "-1") row.root = parse_count(root, 0, max_job_ranks);
  row.time = parse_time(timing["time"].text);
  if (&timing != &in_place) row.in_place_time = time_in(in_place["time"].text);
  row.algbw = number_in(timing["alg_bw"].text).value_or(0);
  row.busbw = number_in(timing["bus_bw"].text).value_or(0);
  row.checked_out_of_place = !out_of_place["nwrong"].text.empty() && !in_place.children.empty();
  row.checked_in_place = !in_place["nwrong"].text.empty();
  row.wrong = counts_wrong_data(out_of_place["nwrong"].text) || counts_wrong_data(in_place["nwrong"].text);
  run.rows.push_back(std::move(row));
}

void read_nccl_tests(const JsonValue& document, Collector& collector) {
  Run run;
  read_setup(document, run, collector);
  for (const JsonValue& result : document["results"].children) read_result(result, run, collector);
  collect(run, collector);
}

void read_bench(const JsonValue& document, Collector& collector) {
  for (const JsonValue& result : document["results"].children) {
    collector.move_to(result.line);
    const Record record = [&](std::string_view name) {
      if (name == "in_place_time_us") return result["in_place"]["time_us"].text;
      return (result.has(name) ? result : document)[name].text;
    };
    read_record(record, collector);
  }
}

void read_rccl_report(const std::vector<const JsonValue*>& records, Collector& collector) {
  const bool has_out_of_place =
      std::ranges::any_of(records, [](const JsonValue* record) { return (*record)["inPlace"].text == "0"; });
  for (const JsonValue* record : records) {
    collector.move_to(record->line);
    read_rccl_record(record_of(*record), has_out_of_place, collector);
  }
}

}  // namespace

void read_json(const std::string& text, Collector& collector) {
  const std::vector<JsonValue> documents = parse_json_documents(text, collector);
  std::vector<const JsonValue*> rccl_records;
  const auto read = [&](const JsonValue& object) {
    collector.move_to(object.line);
    if (object.has("inPlace")) return rccl_records.push_back(&object);
    if (object.has("results") && object.has("schema")) return read_bench(object, collector);
    if (object.has("results") && object.has("config")) return read_nccl_tests(object, collector);
    throw InputError("this JSON is not that of nccl-tests, rccl-tests or 'tutti bench'");
  };
  for (const JsonValue& document : documents) {
    const bool is_list = !document.children.empty() && document.children.front().key.empty();
    for (const JsonValue& object : is_list ? std::span(document.children) : std::span(&document, 1)) read(object);
  }
  read_rccl_report(rccl_records, collector);
}

}  // namespace tutti::results
