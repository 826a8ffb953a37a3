#include "models/yaml_document.hpp"

#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>

#include "models/error.hpp"

namespace tutti {
namespace {

/// The causes of a syntax error that an editor does not show.
std::string_view invisible_cause(const std::string& text) {
  if (text.find('\r') != std::string::npos && text.find('\n') == std::string::npos)
    return "; end lines with LF, not CR";
  if (text.find('\t') != std::string::npos) return "; indent with spaces, not tabs";
  return text.find("\u00a0") != std::string::npos ? "; replace the no-break spaces with plain ones" : "";
}

}  // namespace

std::string YamlSource::at(const YAML::Mark& mark) const {
  return fmt::format("{}:{}", name, std::max(mark.line, 0) + 1);
}

YAML::Node parse_document(const YamlSource& source, int schema, std::string_view example) {
  std::vector<YAML::Node> documents;
  try {
    documents = YAML::LoadAll(source.text);
  } catch (const YAML::DeepRecursion& error) {
    throw InputError("{}: not valid YAML: lists or maps are nested too deeply", source.at(error.mark));
  } catch (const YAML::Exception& error) {
    throw InputError("{}: not valid YAML: {}{}", source.at(error.mark), error.msg, invisible_cause(source.text));
  }
  std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
  if (documents.empty()) throw InputError("{}:1: the file holds no keys{}", source.name, invisible_cause(source.text));
  if (documents.size() > 1) throw InputError("{}: a second document begins here", source.at(documents[1].Mark()));
  const YAML::Node document = documents[0];
  if (!document.IsMap()) throw InputError("{}: expected keys, such as '{}'", source.at(document.Mark()), example);
  if (const YAML::Node named = document["schema"]; named && named.Scalar() != std::to_string(schema)) {
    throw InputError("{}: this version of Tutti reads schema {}, not '{}'", source.at(named.Mark()), schema,
                     named.Scalar());
  }
  return document;
}

}  // namespace tutti
