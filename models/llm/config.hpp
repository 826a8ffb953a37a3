#pragma once

#include <string>

#include "models/llm/model.hpp"

namespace tutti::llm {

/// Reads the text of a Hugging Face config.json. What it leaves out goes into the model's notes. It throws InputError
/// for what would make a plan wrong, such as state-space layers.
Model parse_config(const std::string& text);

}  // namespace tutti::llm
