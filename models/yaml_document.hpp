#pragma once

#include <yaml-cpp/mark.h>
#include <yaml-cpp/node/node.h>

#include <string>
#include <string_view>

#include "models/units.hpp"

// What all of the YAML files that users write have in common.
namespace tutti {

struct YamlSource {
  std::string name;
  std::string text;

  /// As in "file.yaml:12".
  [[nodiscard]] std::string at(const YAML::Mark& mark) const;
};

/// The text of a file that is safe to parse. Throws InputError where it is nested too deeply, or where its values are
/// too many or longer than `limit`, with each alias counted as what it stands for.
std::string read_yaml_file(const std::string& path, Bytes limit);

/// The value of `key` in any letter case, or a node that is false.
YAML::Node value_named(const YAML::Node& map, std::string_view key);

/// The file's one document, a map. Throws InputError otherwise, or where it names a schema other than `schema`.
/// `example` is a line that such a file holds.
YAML::Node parse_document(const YamlSource& source, int schema, std::string_view example);

}  // namespace tutti
