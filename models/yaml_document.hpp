#pragma once

#include <yaml-cpp/mark.h>
#include <yaml-cpp/node/node.h>

#include <string>
#include <string_view>

// What all of the YAML files that users write have in common.
namespace tutti {

struct YamlSource {
  std::string name;
  std::string text;

  /// As in "file.yaml:12".
  [[nodiscard]] std::string at(const YAML::Mark& mark) const;
};

/// The file's one document, a map. Throws InputError otherwise, or where it names a schema other than `schema`.
/// `example` is a line that such a file holds.
YAML::Node parse_document(const YamlSource& source, int schema, std::string_view example);

}  // namespace tutti
