#pragma once

#include <sys/stat.h>

#include <mutex>

#include "models/hash.hpp"
#include "runtime/environment.hpp"
#include "runtime/tuning_file.hpp"

namespace tutti {

/// load_tuning_file(), for the library and the tuner plugin, which read a table in different ways.
template <tuning::Table (*Read)(const std::string& path)>
std::shared_ptr<const TuningFile> cached_tuning_file() {
  const std::string path(environment_text("TUTTI_TUNING_FILE").value_or(""));
  if (path.empty()) return nullptr;

  static std::mutex mutex;
  static std::shared_ptr<const TuningFile> last;
  static std::uint64_t last_version = 0;
  const std::lock_guard lock(mutex);
  struct stat status {};
  stat(path.c_str(), &status);  // Where this fails, reading says why.
  const std::uint64_t version = hash_of(hash_of_text(path), status.st_dev, status.st_ino, status.st_size,
                                        status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  if (!last || version != last_version) {
    last =
        std::make_shared<const TuningFile>(TuningFile{path, blaming("TUTTI_TUNING_FILE", [&] { return Read(path); })});
    last_version = version;
  }
  return last;
}

}  // namespace tutti
