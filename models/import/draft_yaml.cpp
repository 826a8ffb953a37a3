#include <yaml-cpp/yaml.h>

#include "models/import/draft.hpp"
#include "models/printable.hpp"

namespace tutti::import {
namespace {

void emit_value(YAML::Emitter& yaml, const Entry& entry) {
  if (const auto* items = std::get_if<std::vector<std::string>>(&entry.value)) {
    yaml << (entry.path == "links" ? YAML::Block : YAML::Flow) << *items;
  } else if (entry.origin.empty()) {
    yaml << std::get<std::string>(entry.value);
  } else {
    yaml << YAML::Flow << YAML::BeginMap << "value" << std::get<std::string>(entry.value) << "origin" << entry.origin
         << YAML::EndMap;
  }
}

}  // namespace

std::string to_yaml(const Draft& draft) {
  YAML::Emitter yaml;
  std::string heading = "Assumed:";
  for (const std::string& sentence : draft.assumptions) heading += "\n- " + printable(sentence);
  yaml << YAML::Comment(heading) << YAML::BeginMap << "schema" << 1;
  yaml << "description" << YAML::DoubleQuoted << draft.description << "extends" << draft.preset;

  std::string open_section;
  for (const Entry& entry : draft.entries) {
    const std::size_t dot = entry.path.find('.');
    const std::string section = dot == std::string::npos ? "" : entry.path.substr(0, dot);
    if (section != open_section) {
      if (!open_section.empty()) yaml << YAML::EndMap;
      if (!section.empty()) yaml << section << YAML::BeginMap;
      open_section = section;
    }
    yaml << entry.path.substr(section.empty() ? 0 : dot + 1);
    emit_value(yaml, entry);
  }
  if (!open_section.empty()) yaml << YAML::EndMap;
  yaml << YAML::EndMap;
  return std::string(yaml.c_str()) + "\n";
}

}  // namespace tutti::import
