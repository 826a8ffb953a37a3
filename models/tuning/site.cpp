#include "models/tuning/site.hpp"

#include <fmt/core.h>

#include <cctype>

namespace tutti::tuning {
namespace {

/// In lower case, with a space on either side of each word.
std::string words_of(std::string_view name) {
  std::string words = " ";
  for (const unsigned char letter : name) {
    if (std::isalnum(letter) != 0) {
      words += static_cast<char>(std::tolower(letter));
    } else if (words.back() != ' ') {
      words += ' ';
    }
  }
  return words.back() == ' ' ? words : words + ' ';
}

}  // namespace

std::string Site::difference_from(const System& system) const {
  for (const std::string& product : products) {
    if (words_of(product).find(words_of(system.device)) != std::string::npos) continue;
    return fmt::format("its device is '{}', and this job runs on '{}'", system.device, product);
  }
  if (products.contains("host") || shape.ranks == 1) return "";
  if (system.shares_device && gpus > 1) return "its ranks share one GPU, and this job has several";
  if (system.shares_device) return "";
  if (system.gpus_per_node > 0 && gpus < shape.ranks) return "its ranks have a GPU each, and this job's share them";
  if (system.gpus_per_node > 0 && gpus_per_node > system.gpus_per_node) {
    return fmt::format("a node has {} GPUs there, and {} here", system.gpus_per_node, gpus_per_node);
  }
  if (system.nodes_per_domain > 0 && nodes_per_domain > system.nodes_per_domain) {
    return fmt::format("an NVLink domain has {} nodes there, and {} here", system.nodes_per_domain, nodes_per_domain);
  }
  return "";
}

}  // namespace tutti::tuning
