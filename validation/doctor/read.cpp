#include "validation/doctor/read.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "models/error.hpp"
#include "models/units.hpp"
#include "validation/doctor/flight_record.hpp"
#include "validation/doctor/log_reader.hpp"
#include "validation/doctor/torch_dump.hpp"
#include "validation/results/fields.hpp"

namespace tutti::doctor {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t telling_bytes = 1 << 16;

std::vector<std::string> files_under(const std::string& path) {
  if (std::error_code unreadable; !fs::is_directory(path, unreadable)) return {path};
  std::vector<std::string> files;
  for (auto entry = fs::recursive_directory_iterator(path); entry != fs::end(entry); ++entry) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file()) {
      files.push_back(entry->path());
    }
  }
  if (files.empty()) throw InputError("the folder '{}' holds no files", path);
  std::ranges::sort(files);
  return files;
}

void append_block(std::istream& stream, std::string& text) {
  const std::size_t held = text.size();
  text.resize(held + telling_bytes);
  text.resize(held + stream.read(text.data() + held, telling_bytes).gcount());
}

std::string with_rest(std::string text, std::istream& stream) {
  while (stream) {
    append_block(stream, text);
    if (text.size() > max_document_bytes)
      throw InputError("this is past the limit of {}", format_size(max_document_bytes));
  }
  return text;
}

/// Returns whether the file was of a kind that is read.
bool read_one_file(const std::string& path, std::istream& stream, LogReader& logs, Evidence& evidence) {
  std::string start;
  append_block(stream, start);
  if (start.starts_with("\ufeff")) start.erase(0, std::strlen("\ufeff"));
  const auto mentions = [&](std::string_view word) { return results::contains(start, word); };
  const bool mentions_dump = mentions("pg_config") || mentions("collective_seq_id") || mentions("entries");

  if (start.starts_with('\x80') && mentions_dump) {
    read_torch_dump(parse_pickle(with_rest(std::move(start), stream)).root(), path, evidence);
    return true;
  }
  const std::size_t first = start.find_first_not_of(" \t\r\n");
  const bool is_object = first != std::string::npos && start[first] == '{';
  if (is_object && mentions(flight_record_format)) {
    read_flight_records(with_rest(std::move(start), stream), evidence);
    return true;
  }
  if (is_object && (mentions("\"pg_config\"") || mentions("\"collective_seq_id\""))) {
    std::istringstream text(with_rest(std::move(start), stream));
    read_torch_dump(parse_json(text).root(), path, evidence);
    return true;
  }
  // Checkpoints lie beside logs, and are long.
  const bool is_binary = start.find('\0') != std::string::npos && !mentions("NCCL ");
  return !is_binary && logs.read(path, std::move(start), stream);
}

}  // namespace

std::set<std::string> read_flight_records(std::string_view text, Evidence& evidence) {
  std::set<std::string> ids;
  std::istringstream stream{std::string(text)};
  for (int number = 1; !(stream >> std::ws).eof(); ++number) {
    blaming(fmt::format("record {}", number), [&] {
      const Data record = parse_json(stream);
      if (record.root()["format"].text() != flight_record_format) throw InputError("this is no flight record");
      ids.insert(read_flight_record(record.root(), evidence));
    });
  }
  return ids;
}

Evidence read_evidence(std::span<const std::string> paths) {
  Evidence evidence;
  LogReader logs(evidence);
  std::set<fs::path> seen;
  std::vector<std::string> others;
  for (const std::string& path : paths) {
    for (const std::string& file : files_under(path)) {
      std::ifstream stream(file, std::ios::binary);
      if (!stream) throw InputError("cannot read '{}': {}", file, std::strerror(errno));
      std::error_code is_pipe;
      const fs::path identity = fs::canonical(file, is_pipe);
      if (!seen.insert(is_pipe ? fs::path(file) : identity).second) continue;
      try {
        if (!read_one_file(file, stream, logs, evidence)) others.push_back(file);
        if (stream.bad()) throw InputError("{}", std::strerror(errno));
      } catch (const InputError& cause) {
        throw InputError("{}: {}", file, results::shortened(cause.what(), 400));
      }
    }
  }
  if (!others.empty()) {
    const std::string remark = fmt::format(
        "'{}'{}: no lines of NCCL_DEBUG=INFO, no flight record and no dump of PyTorch (compressed and UTF-16 files "
        "are not read)",
        others.front(), others.size() > 1 ? fmt::format(" and {} more", others.size() - 1) : "");
    if (others.size() == seen.size()) throw InputError("{}", remark);
    evidence.notes.push_back(fmt::format("Passed over {}.", remark));
  }
  complete_torch_groups(evidence);
  logs.finish();
  return evidence;
}

}  // namespace tutti::doctor
