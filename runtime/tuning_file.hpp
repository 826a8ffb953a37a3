#pragma once

#include <memory>
#include <string>

#include "models/tuning/table.hpp"

namespace tutti {

struct TuningFile {
  std::string path;
  tuning::Table table;  ///< At least all that its digest covers, and `direct`.
};

/// What TUTTI_TUNING_FILE names, or null. Any thread may call it, and a file is read again only once it has changed.
/// Throws InputError with the file and the cause.
std::shared_ptr<const TuningFile> load_tuning_file();

}  // namespace tutti
