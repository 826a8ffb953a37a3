#include <fmt/os.h>

#include "models/topology_file.hpp"

// A build step: writes the C++ source of flattened_settings() to the file named by its argument.
int main(int /*argc*/, char** argv) {
  auto out = fmt::output_file(argv[1]);
  out.print("#include \"runtime/local_fabric.hpp\"\n");
  out.print("std::vector<std::string> tutti::flattened_settings(BackendKind kind) {{\n");
  for (const auto& [comparison, name] : {std::pair{"==", "parts/host-nodes"}, std::pair{"!=", "parts/cuda"}}) {
    out.print("  if (kind {} BackendKind::host) return {{\n", comparison);
    const tutti::Topology topology = tutti::load_topology(name);
    for (const auto& [path, setting] : topology.settings.values()) out.print("    R\"({}={})\",\n", path, setting.text);
    out.print("  }};\n");
  }
  out.print("  return {{}};\n}}\n");
}
