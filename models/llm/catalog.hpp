#pragma once

#include <string>
#include <vector>

#include "models/llm/model.hpp"

namespace tutti::llm {

const std::vector<Model>& built_in_models();

/// A built-in model, a Hugging Face config.json, or a folder that holds one. Throws InputError.
Model load_model(const std::string& name_or_path);

/// The file that load_model reads. Empty for a built-in model.
std::string file_of_model(const std::string& name_or_path);

}  // namespace tutti::llm
