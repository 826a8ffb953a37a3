// libFuzzer's entry to the reader that TUTTI_FUZZ_READER names. A reader may throw InputError, and nothing else.
#include <cstdlib>
#include <map>

#include "models/error.hpp"
#include "models/import/draft.hpp"
#include "models/import/files.hpp"
#include "models/llm/catalog.hpp"
#include "models/tests/scratch_folder.hpp"
#include "models/topology_file.hpp"
#include "models/tuning/files.hpp"
#include "runtime/network/topology_xml.hpp"
#include "validation/doctor/diagnosis.hpp"
#include "validation/doctor/read.hpp"
#include "validation/results/read.hpp"
#include "validation/serving/rows.hpp"

namespace tutti {
namespace {

const ScratchFolder fuzz_folder;

/// What Tutti writes from a table that it has read, it must read again.
void read_and_rewrite_table(const std::string& path) {
  const std::string again = fuzz_folder.write("again.yaml", table_text(tuning::read_table(path).table, "again.yaml"));
  try {
    tuning::read_table(again);
  } catch (const InputError& error) {
    throw std::logic_error(error.what());
  }
}

void import_node(const std::string& path) {
  to_yaml(import::draft_topology(import::read_node_file(path), "fuzz", "h100"));
}

void diagnose_file(const std::string& path) {
  doctor::Evidence evidence = doctor::read_evidence(std::vector{path});
  doctor::diagnose(evidence);
}

using FileReader = void (*)(const std::string& path);

/// By the name of their seed in fuzz_seeds/, which the file to read gets too.
const std::map<std::string, FileReader> file_readers = {
    {"topology.yaml", [](const std::string& path) { load_topology(path); }},
    {"table.yaml", read_and_rewrite_table},
    {"table.csv", read_and_rewrite_table},
    {"node.xml", import_node},
    {"matrix.txt", import_node},
    {"places.xml", [](const std::string& path) { read_pci_places(path); }},
    {"model.json", [](const std::string& path) { llm::load_model(path); }},
    {"results.csv", [](const std::string& path) { read_results(path); }},
    {"results.json", [](const std::string& path) { read_results(path); }},
    {"results.txt", [](const std::string& path) { read_results(path); }},
    {"serving.csv", [](const std::string& path) { serving::read_rows(path, {}); }},
    {"job.log", diagnose_file},
    {"flight.json", diagnose_file},
    {"dump_0.json", diagnose_file},
    {"dump_0.pickle", diagnose_file}};

}  // namespace
}  // namespace tutti

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const char* name = std::getenv("TUTTI_FUZZ_READER");
  const std::string file = name == nullptr ? "" : name;
  const std::string text(data, data + size);
  if (text.find("/dev") != std::string::npos) return 0;  // A topology could extend a terminal.
  try {
    tutti::file_readers.at(file)(tutti::fuzz_folder.write(file, text));
  } catch (const tutti::InputError&) {
  }
  return 0;
}
