#include "models/yaml_document.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <utility>

#include "models/error.hpp"
#include "models/names.hpp"
#include "models/text_file.hpp"

namespace tutti {
namespace {

constexpr std::size_t max_yaml_values = 500'000;
constexpr std::size_t max_yaml_depth = 32;

/// Follows the parser's events without building anything, and throws at the first that is past a limit.
class YamlGauge final : public YAML::EventHandler {
 public:
  YamlGauge(const YamlSource& source, Bytes limit) : source_(source), limit_(limit) {}

  void OnDocumentStart(const YAML::Mark& mark) override {
    // yaml-cpp would find empty documents at this place without end.
    if (std::exchange(document_start_, mark.pos) == mark.pos) {
      throw InputError("{}: not valid YAML: a comma or a '?' is out of place", source_.at(mark));
    }
    anchored_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add(mark, anchor, {1, 0}); }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    add(mark, anchor, {1, value.size()});
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (!anchored_.contains(anchor)) throw InputError("{}: an alias stands for what holds it", source_.at(mark));
    add(mark, YAML::NullAnchor, anchored_[anchor]);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    if (open_.size() == max_yaml_depth) {
      throw InputError("{}: lists or maps are nested past the limit of {} levels", source_.at(mark), max_yaml_depth);
    }
    open_.emplace_back(anchor, total_);
    add(mark, YAML::NullAnchor, {1, 0});
  }
  void OnSequenceEnd() override {
    const auto [anchor, before] = open_.back();
    anchored_[anchor] = {total_.values - before.values, total_.bytes - before.bytes};
    open_.pop_back();
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    OnSequenceStart(mark, tag, anchor, style);
  }
  void OnMapEnd() override { OnSequenceEnd(); }

 private:
  struct Extent {
    std::size_t values = 0;
    Bytes bytes = 0;
  };

  void add(const YAML::Mark& mark, YAML::anchor_t anchor, Extent extent) {
    anchored_[anchor] = extent;
    total_ = {total_.values + extent.values, total_.bytes + extent.bytes};
    if (total_.values > max_yaml_values || total_.bytes > limit_) {
      throw InputError("{}: with its aliases written out, the file is past the limit of {} values or {}",
                       source_.at(mark), max_yaml_values, format_size(limit_));
    }
  }

  const YamlSource& source_;
  Bytes limit_;
  int document_start_ = -1;
  Extent total_;
  std::map<YAML::anchor_t, Extent> anchored_;
  std::vector<std::pair<YAML::anchor_t, Extent>> open_;  // With the total at their start.
};

/// yaml-cpp holds all tokens between two brackets before it reports the first. Each needs one of these marks.
void expect_few_tokens(const YamlSource& source) {
  const auto is_mark = [](char letter) { return std::string_view(",:-?[{&*!#\"'").find(letter) != std::string::npos; };
  if (std::cmp_greater(std::ranges::count_if(source.text, is_mark), max_yaml_values)) {
    throw InputError("{}:1: the file is past the limit of {} values", source.name, max_yaml_values);
  }
}

/// What keeps a text that people typed or pasted from being YAML.
std::string_view likely_cause(const std::string& text) {
  const std::string_view first_line = std::string_view(text).substr(0, text.find('\n'));
  if (first_line.starts_with("```")) return "; remove the lines with ```";
  if (!first_line.empty() && first_line.find_first_of("#:-[{%") == std::string::npos) return "; begin a title with '#'";
  return text.find('\t') != std::string::npos ? "; indent with spaces, not tabs" : "";
}

}  // namespace

std::string YamlSource::at(const YAML::Mark& mark) const {
  return fmt::format("{}:{}", name, std::max(mark.line, 0) + 1);
}

std::string read_yaml_file(const std::string& path, Bytes limit) {
  YamlSource source{path, read_file(path, limit)};
  const bool is_wide = source.text.find('\0') != std::string::npos;  // yaml-cpp decodes UTF-16 itself.
  if (!is_wide) source.text = plain_text(std::move(source.text), path);
  expect_few_tokens(source);
  try {
    std::istringstream stream(source.text);
    YAML::Parser parser(stream);
    for (YamlGauge gauge(source, limit); parser.HandleNextDocument(gauge);) {
    }
  } catch (const YAML::Exception&) {  // parse_document() stops at the same place, and says why.
  }
  return std::move(source.text);
}

YAML::Node value_named(const YAML::Node& map, std::string_view key) {
  if (!map.IsMap()) return YAML::Node(YAML::NodeType::Undefined);
  for (const auto& entry : map) {
    if (same_name(entry.first.Scalar(), key)) return entry.second;
  }
  return YAML::Node(YAML::NodeType::Undefined);
}

YAML::Node parse_document(const YamlSource& source, int schema, std::string_view example) {
  std::vector<YAML::Node> documents;
  try {
    documents = YAML::LoadAll(source.text);
  } catch (const YAML::Exception& error) {
    throw InputError("{}: not valid YAML: {}{}", source.at(error.mark), error.msg, likely_cause(source.text));
  }
  std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
  if (documents.empty()) throw InputError("{}:1: the file holds no keys", source.name);
  const YAML::Node document = documents[0];
  if (!document.IsMap()) {
    throw InputError("{}: expected keys, such as '{}'{}", source.at(document.Mark()), example,
                     likely_cause(source.text));
  }
  if (documents.size() > 1) throw InputError("{}: a second document begins here", source.at(documents[1].Mark()));
  if (const YAML::Node named = value_named(document, "schema"); named && named.Scalar() != std::to_string(schema)) {
    throw InputError("{}: this version of Tutti reads schema {}, not '{}'", source.at(named.Mark()), schema,
                     named.Scalar());
  }
  return document;
}

}  // namespace tutti
