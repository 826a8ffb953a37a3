#include "models/import/files.hpp"

#include "models/import/nccl_xml.hpp"
#include "models/import/smi_matrix.hpp"
#include "models/text_file.hpp"

namespace tutti::import {

Node read_node_file(const std::string& path) {
  constexpr Bytes max_file_bytes = 2 << 20;
  const std::string text = read_text_file(path, max_file_bytes);
  return text.find("<system") != std::string::npos ? read_nccl_xml(text, path) : read_smi_matrix(text, path);
}

}  // namespace tutti::import
