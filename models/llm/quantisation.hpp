#pragma once

#include "models/llm/config_fields.hpp"
#include "models/llm/model.hpp"

namespace tutti::llm {

/// Sets the published precisions of a model whose layers are known, from its `quantization_config`.
void read_quantisation(ConfigFields& fields, Model& model);

}  // namespace tutti::llm
