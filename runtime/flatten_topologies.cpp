#include <fmt/os.h>

#include "algorithms/runtime_limits.hpp"
#include "models/topology_file.hpp"

// A build step: writes the C++ source of flattened_settings() to the file named by its argument.
int main(int /*argc*/, char** argv) {
  auto out = fmt::output_file(argv[1]);
  out.print("#include \"runtime/local_fabric.hpp\"\n");
  out.print("std::vector<std::string> tutti::flattened_settings(BackendKind kind) {{\n");
  for (const bool of_the_host : {true, false}) {
    out.print("  if (kind {} BackendKind::host) return {{\n", of_the_host ? "==" : "!=");
    const tutti::Topology topology = tutti::load_topology(tutti::built_in_topology(of_the_host));
    for (const auto& [path, setting] : topology.settings.values()) out.print("    R\"({}={})\",\n", path, setting.text);
    out.print("  }};\n");
  }
  out.print("  return {{}};\n}}\n");
}
