// Rank r asks by writing a random token to FILE.r. Rank 0 answers in FILE.0 with the id and every token, and a rank
// that finds its own there withdraws its request. What a killed job left behind has other tokens, so it misleads
// nobody, and is replaced. This needs no locks and no common clock.
#include "validation/id_file.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <random>
#include <thread>
#include <vector>

#include "models/error.hpp"
#include "models/text_file.hpp"

namespace tutti {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t token_bytes = 16;

std::string path_of(const Launch& launch, int rank) {
  return fmt::format("{}.{}", launch.id_file.string(), rank);
}

std::string random_token() {
  std::random_device source;
  return fmt::format("{:08x}{:08x}", source(), source());
}

/// Both a request and an answer begin with this, so that nobody's own file is taken for one.
constexpr std::string_view mark = "tutti id file\n";

/// What follows the mark. Nothing unless it is this user's private file, and one of ours.
std::optional<std::string> read_private(const std::string& path) {
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid() ||
      (status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    return std::nullopt;
  }
  try {
    const std::string text = read_file(path, 64 << 20);
    if (text.starts_with(mark)) return text.substr(mark.size());
  } catch (const InputError&) {  // It has just been removed.
  }
  return std::nullopt;
}

/// A file that only this user can read, and that is removed with this object.
class PrivateFile {
 public:
  explicit PrivateFile(std::string path) : path_(std::move(path)) {
    std::error_code ignored;
    if (fs::exists(fs::symlink_status(path_, ignored)) && !read_private(path_)) {
      throw InputError("'{}' is in the way; remove it, or choose another --id-file", path_);
    }
  }
  PrivateFile(const PrivateFile&) = delete;
  PrivateFile& operator=(const PrivateFile&) = delete;
  ~PrivateFile() { unlink(path_.c_str()); }

  /// In one step, so that no reader sees a part.
  void write(const std::string& contents) const {
    const std::string text = std::string(mark) + contents;
    std::string draft = path_ + "-XXXXXX";
    const int file = mkstemp(draft.data());
    const bool filled = file >= 0 && ::write(file, text.data(), text.size()) == std::ssize(text);
    if (file >= 0 && close(file) == 0 && filled && rename(draft.c_str(), path_.c_str()) == 0) return;
    const std::string cause = std::strerror(errno);
    if (file >= 0) unlink(draft.c_str());
    throw InputError("cannot write '{}': {}; choose another --id-file", path_, cause);
  }

 private:
  std::string path_;
};

/// Calls `look` until it names no rank that it is still waiting for.
void poll(const Launch& launch, std::chrono::seconds patience, const std::function<std::optional<int>()>& look) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (std::chrono::milliseconds pause(2);; pause = std::min(2 * pause, std::chrono::milliseconds(200))) {
    std::error_code ignored;  // Opening the folder makes NFS forget which files it has found missing.
    const fs::directory_iterator refresh(fs::absolute(launch.id_file).parent_path(), ignored);
    const std::optional<int> awaited = look();
    if (!awaited) return;
    if (std::chrono::steady_clock::now() > deadline) {
      throw InputError(
          "rank {} of {} waited {} s (TUTTI_INIT_TIMEOUT) for rank {} at '{}'. Either a rank did not start, or the "
          "nodes do not share that folder: give --id-file a path that all can write",
          launch.rank, launch.ranks, patience.count(), *awaited, path_of(launch, *awaited));
    }
    std::this_thread::sleep_for(pause);
  }
}

void answer(const Launch& launch, const ncclUniqueId& id, std::chrono::seconds patience) {
  const PrivateFile file(path_of(launch, 0));
  std::string written;
  file.write(written);  // A folder that cannot be written shows at once.
  std::vector<std::string> tokens(launch.ranks - 1);
  poll(launch, patience, [&]() -> std::optional<int> {
    std::optional<int> asking;
    std::string text(id.internal, sizeof id.internal);
    for (int rank = 1; rank < launch.ranks; ++rank) {
      std::string& token = tokens[rank - 1];
      if (const auto request = read_private(path_of(launch, rank)); request && request->size() == token_bytes) {
        token = *request;
        asking = rank;
      }
      if (token.empty()) return rank;
      text += token;
    }
    if (text != written) file.write(written = text);
    return asking;
  });
}

ncclUniqueId ask(const Launch& launch, std::chrono::seconds patience) {
  const PrivateFile file(path_of(launch, launch.rank));
  const std::string token = random_token();
  file.write(token);
  ncclUniqueId id{};
  poll(launch, patience, [&]() -> std::optional<int> {
    const std::string text = read_private(path_of(launch, 0)).value_or("");
    if (text.find(token, sizeof id) == std::string::npos) return 0;
    std::memcpy(&id, text.data(), sizeof id);
    return std::nullopt;
  });
  return id;
}

}  // namespace

ncclUniqueId hand_over_id(const Launch& launch, const ncclUniqueId& id, std::chrono::seconds patience) {
  // Rank 0 knows who is missing, so it should be the first to give up.
  if (launch.rank != 0) return ask(launch, patience + std::chrono::seconds(1));
  answer(launch, id, patience);
  return id;
}

}  // namespace tutti
