#pragma once

#include <variant>

#include "models/import/node.hpp"

namespace tutti::import {

struct Entry {
  std::string path;
  std::variant<std::string, std::vector<std::string>> value;
  std::string origin = {};
};

/// A topology file before it is written: a preset, and what differs from it.
struct Draft {
  std::string preset;
  std::string description;
  std::vector<Entry> entries;  ///< Those of one section are adjacent.
  std::vector<std::string> assumptions;
};

/// `source` says where the node came from. `gpu_name`, unless empty, settles its GPUs' model. Throws InputError.
Draft draft_topology(Node node, const std::string& source, const std::string& gpu_name = "");

/// With the assumptions as comments.
std::string to_yaml(const Draft& draft);

}  // namespace tutti::import
