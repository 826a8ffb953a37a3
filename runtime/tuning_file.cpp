#include "runtime/tuning_file.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "runtime/tuner/table_transfer.h"
#include "runtime/tuning_file_cache.hpp"

// The library must not bring yaml-cpp into other people's processes, so the tuner plugin reads tables for it.
namespace tutti {
namespace {

constexpr const char* table_reader_name = "libnccl-tuner-tutti.so";

/// Beside the file that holds this code, or else wherever the loader finds it.
std::string table_reader_path() {
  Dl_info self{};
  if (dladdr(&table_reader_name, &self) == 0) return table_reader_name;
  std::error_code error;
  const auto beside = std::filesystem::canonical(self.dli_fname, error).replace_filename(table_reader_name);
  return std::filesystem::exists(beside, error) ? beside.string() : table_reader_name;
}

struct ArrivingTable {
  tuning::Table table;
  std::string problem;
};

tuning::Table& table_in(void* arriving) {
  return static_cast<ArrivingTable*>(arriving)->table;
}

void take_table_head(void* arriving, const TuttiTableHead* head) {
  tuning::Table& table = table_in(arriving);
  table.library = static_cast<Library>(head->library);
  table.system = {head->topology, head->device, head->gpus_per_node, head->nodes_per_domain, head->shares_device != 0};
  table.direct = head->direct != 0;
}

void take_table_job(void* arriving, int ranks, int nodes, int domains) {
  table_in(arriving).jobs.push_back({{ranks, nodes, domains}, {}});
}

void take_table_section(void* arriving, int collective) {
  table_in(arriving).jobs.back().sections.push_back({static_cast<Collective>(collective), {}});
}

void take_table_range(void* arriving, const TuttiTableRange* range) {
  table_in(arriving).jobs.back().sections.back().ranges.push_back(
      {.from = range->from,
       .to = range->to,
       .choice = {range->algorithm, static_cast<Protocol>(range->protocol), range->channels, range->chunk},
       .reason = range->reason});
}

void take_table_problem(void* arriving, const char* problem) {
  static_cast<ArrivingTable*>(arriving)->problem = problem;
}

tuning::Table read_through_plugin(const std::string& path) {
  void* plugin = dlopen(table_reader_path().c_str(), RTLD_NOW | RTLD_LOCAL);
  void* symbol = plugin != nullptr ? dlsym(plugin, "tuttiTunerReadTable1") : nullptr;
  if (symbol == nullptr) {
    throw InputError("reading '{}' takes {} of the same build, beside Tutti's library or on the loader's path: {}",
                     path, table_reader_name, dlerror());
  }
  ArrivingTable arriving;
  const TuttiTableReceiver receiver{take_table_head, take_table_job, take_table_section, take_table_range,
                                    take_table_problem};
  reinterpret_cast<decltype(&tuttiTunerReadTable1)>(symbol)(path.c_str(), &receiver, &arriving);
  if (!arriving.problem.empty()) throw InputError("{}", arriving.problem);
  return std::move(arriving.table);
}

}  // namespace

std::shared_ptr<const TuningFile> load_tuning_file() {
  return cached_tuning_file<read_through_plugin>();
}

}  // namespace tutti
