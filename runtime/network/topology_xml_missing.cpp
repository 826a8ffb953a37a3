#include "models/error.hpp"
#include "runtime/log.hpp"
#include "runtime/network/topology_xml.hpp"

namespace tutti {
namespace {

constexpr const char* without_xml = "this build reads and writes no XML; install libpugixml-dev and build again";

}  // namespace

// Clouds set the variable for every job, which must still run.
std::map<std::string, PciPlace> read_pci_places(const std::string& /*file*/) {
  warn_once(fmt::format("NCCL_TOPO_FILE is ignored: {}", without_xml));
  return {};
}

std::string nccl_xml_of(const PciTree& /*tree*/) {
  throw InputError("{}", without_xml);
}

}  // namespace tutti
