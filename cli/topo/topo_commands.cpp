#include "cli/topo/topo_commands.hpp"

#include <fmt/core.h>
#include <CLI/CLI.hpp>

#include <filesystem>
#include <memory>

#include "cli/flags.hpp"
#include "cli/topo/topo_show.hpp"
#include "models/error.hpp"
#include "models/import/detect.hpp"
#include "models/import/draft.hpp"
#include "models/import/files.hpp"
#include "models/printable.hpp"
#include "models/text_file.hpp"
#include "models/topology_file.hpp"

namespace tutti::cli {
namespace {

struct ShowOptions {
  std::string topology;
  JobSize size;
  std::vector<std::string> overrides;
  std::string format = "table";
};

struct ImportOptions {
  std::string file;
  std::string output;
  std::string gpu;
  std::string backend;
};

void list_presets() {
  for (const std::string_view name : preset_names()) {
    fmt::print("{:<18}{}\n", name, load_topology(std::string(name)).description);
  }
}

void show(const ShowOptions& options) {
  const Topology topology = load_topology(options.topology, options.overrides);
  show_fabric(Fabric(topology, place(topology, options.size)), options.format);
}

void write_draft(const import::Draft& draft, const ImportOptions& options) {
  if (options.output.empty()) {
    fmt::print("{}", to_yaml(draft));
  } else {
    replace_file(options.output, to_yaml(draft));
  }
  for (const std::string& sentence : draft.assumptions) fmt::print(stderr, "assumed: {}\n", printable(sentence));
}

void write_topology(import::Node node, const std::string& source, const ImportOptions& options) {
  write_draft(import::draft_topology(std::move(node), source, options.gpu), options);
}

void detect(const ImportOptions& options) {
  if (options.backend == "host") return write_draft(import::detect_host(), options);
  write_topology(import::detect_node(), "tutti topo detect", options);
}

void import_file(const ImportOptions& options) {
  if (std::error_code missing; std::filesystem::equivalent(options.file, options.output, missing)) {
    throw InputError("-o would replace '{}', the file to import", options.file);
  }
  write_topology(import::read_node_file(options.file), std::filesystem::path(options.file).filename(), options);
}

void add_show(CLI::App& topo) {
  const auto options = std::make_shared<ShowOptions>();
  CLI::App* command = topo.add_subcommand("show", "Draw a job's layers, and name the bottleneck");
  command->add_option("TOPOLOGY", options->topology, "A preset or a YAML file")->required();
  add_job_options(*command, options->size, options->overrides);
  command->add_option("--format", options->format, "table (default), json, or dot for Graphviz");
  command->footer("Example: tutti topo show hgx-h100 --nodes 64 --set network.oversubscription=2");
  command->callback([options] { show(*options); });
}

void add_import_and_detect(CLI::App& topo) {
  const auto options = std::make_shared<ImportOptions>();
  CLI::App* from_file = topo.add_subcommand("import", "Make a topology from NCCL's XML or from nvidia-smi's matrix");
  from_file->add_option("FILE", options->file, "NCCL's or RCCL's topology XML, or the output of nvidia-smi topo -m")
      ->required();
  from_file->footer("Example: tutti topo import topo.xml -o cluster.yaml");
  from_file->callback([options] { import_file(*options); });

  CLI::App* from_machine = topo.add_subcommand("detect", "Make a topology from this machine");
  from_machine->add_option("--backend", options->backend, "host describes the processors, in place of the GPUs")
      ->check(CLI::IsMember({"host", "cuda", "hip"}));
  from_machine->footer("Example: tutti topo detect -o machine.yaml");
  from_machine->callback([options] { detect(*options); });

  for (CLI::App* command : {from_file, from_machine}) {
    command->add_option("-o,--output", options->output, "The file to write (standard output)")->type_name("YAML");
    command->add_option("--gpu", options->gpu, "The GPUs' model, such as h100, b200 or l40s")->type_name("MODEL");
  }
}

}  // namespace

void add_topo_commands(CLI::App& app) {
  CLI::App* topo = app.add_subcommand("topo", "Look at topologies, and make them")->require_subcommand(1);
  topo->footer("Example: tutti topo show gb200-nvl72");
  topo->add_subcommand("list", "Name the presets")->footer("Example: tutti topo list")->callback(list_presets);
  add_show(*topo);
  add_import_and_detect(*topo);
}

}  // namespace tutti::cli
