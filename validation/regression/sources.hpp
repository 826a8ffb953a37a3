#pragma once

#include <set>

#include "algorithms/progress.hpp"
#include "validation/regression/diff.hpp"

// Where the two sides of a comparison come from.
namespace tutti::regression {

/// A YAML file, or a preset's name that is not also the name of a file or a folder.
bool names_topology(const std::string& argument);

/// The file itself, or a folder's files by name, without hidden ones and subfolders. Throws InputError for none.
std::vector<std::string> files_at(const std::string& path);

std::vector<Reference> references_of(std::span<const Measurement> measurements);

struct Predicted {
  std::vector<Reference> references;
  std::set<std::string> notes;  ///< Where the model's error is unknown, and why.
};

/// Each measurement must name its topology and its ranks.
Predicted predicted_references(std::span<const Measurement> measurements, std::span<const std::string> overrides,
                               const Progress& progress = {});

/// Nothing where the series' topology cannot be loaded or cannot hold the job: results may name any system.
std::optional<Links> links_in_topology(const Measurement& setup, std::span<const std::string> overrides);

}  // namespace tutti::regression
