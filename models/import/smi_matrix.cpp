#include "models/import/smi_matrix.hpp"

#include <boost/algorithm/string.hpp>

#include <algorithm>
#include <charconv>
#include <numeric>

#include "models/error.hpp"
#include "models/import/catalog.hpp"

namespace tutti::import {
namespace {

/// What lies between two devices, nearest first. NVLink hides the PCIe path.
enum class Path : std::uint8_t { self, one_bridge, bridges, one_socket, sockets, nvlink };

struct Cell {
  Path path = Path::self;
  int nvlinks = 0;

  bool operator==(const Cell&) const = default;
};

/// The GPUs' rows say all that is needed, so the NICs' rows may be missing.
struct Matrix {
  std::vector<std::string> columns;  // The GPUs, then the NICs.
  std::vector<std::vector<Cell>> rows;
  std::vector<std::string> cpu_affinities;

  [[nodiscard]] int gpus() const { return static_cast<int>(rows.size()); }
  [[nodiscard]] int devices() const { return static_cast<int>(columns.size()); }
  [[nodiscard]] Path path(int gpu, int device) const { return rows[gpu][device].path; }
};

struct Line {
  int number = 0;
  std::vector<std::string> words;
};

/// Removes colour and underline codes, which keep their "[4m" where a clipboard drops the escape character.
std::string without_styles(std::string text) {
  for (const char* escape : {"\x1b", "^[", "\u241b"}) boost::erase_all(text, escape);
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::size_t end = text[at] == '[' ? text.find_first_not_of("0123456789;?", at + 1) : std::string::npos;
    if (end != std::string::npos && std::string_view("mMKkhHlL").find(text[end]) != std::string_view::npos) {
      at = end;
    } else {
      plain += text[at];
    }
  }
  return plain;
}

/// The lines that hold any words.
std::vector<Line> lines_of(const std::string& saved) {
  const std::string text = without_styles(saved);
  std::vector<std::string> texts;
  boost::split(texts, text, boost::is_any_of("\n"));
  std::vector<Line> lines;
  for (int index = 0; index < std::ssize(texts); ++index) {
    Line line{index + 1, {}};
    boost::split(line.words, texts[index], boost::is_space(), boost::token_compress_on);
    std::erase(line.words, "");
    if (!line.words.empty()) lines.push_back(std::move(line));
  }
  return lines;
}

std::optional<int> number_after(std::string_view prefix, std::string_view word) {
  if (!boost::istarts_with(word, prefix)) return std::nullopt;
  int number = 0;
  const auto [rest, error] = std::from_chars(word.begin() + prefix.size(), word.end(), number);
  return error == std::errc{} && rest == word.end() && number >= 0 ? std::optional(number) : std::nullopt;
}

bool names_gpu(const std::string& word) {
  return number_after("GPU", word).has_value();
}

bool is_first_row(const Line& line) {
  return line.words.size() > 1 && names_gpu(line.words[0]) && boost::iequals(line.words[1], "X");
}

std::optional<Cell> cell_of(const std::string& word) {
  static const std::map<std::string, Path> paths = {
      {"X", Path::self},          {"PIX", Path::one_bridge}, {"PXB", Path::bridges}, {"PHB", Path::one_socket},
      {"NODE", Path::one_socket}, {"SYS", Path::sockets},    {"SOC", Path::sockets}};
  if (const auto known = paths.find(boost::to_upper_copy(word)); known != paths.end()) return Cell{known->second};
  const int links = number_after("NV", word).value_or(0);
  return links >= 1 && links <= 256 ? std::optional(Cell{Path::nvlink, links}) : std::nullopt;
}

Cell parse_cell(const std::string& word) {
  if (const std::optional<Cell> cell = cell_of(word)) return *cell;
  throw InputError("'{:.40}' is none of X, NV#, PIX, PXB, PHB, NODE and SYS, which 'nvidia-smi topo -m' prints", word);
}

void add_row(const std::vector<std::string>& words, Matrix& matrix) {
  const int gpu = matrix.gpus();
  const std::string& name = matrix.columns[gpu];
  if (words[0] != name) throw InputError("expected the row of {}; is it missing, or are the lines wrapped?", name);
  if (std::ssize(words) <= matrix.devices()) {
    throw InputError("the row of {} has {} of {} cells; is it cut off or wrapped?", name, words.size() - 1,
                     matrix.devices());
  }
  std::vector<Cell>& row = matrix.rows.emplace_back();
  for (int device = 0; device < matrix.devices(); ++device) {
    row.push_back(parse_cell(words[device + 1]));
    if ((row.back().path == Path::self) != (device == gpu)) {
      throw InputError("the row of {0} must have its one X under {0}", name);
    }
    if (device < gpu && row.back() != matrix.rows[device][gpu]) {
      throw InputError("the rows of {} and {} disagree about the path between them", matrix.columns[device], name);
    }
  }
  const std::string affinity = std::ssize(words) > matrix.devices() + 1 ? words[matrix.devices() + 1] : "";
  if (cell_of(affinity)) throw InputError("the row of {} has more cells than there are columns", name);
  matrix.cpu_affinities.push_back(affinity);
}

Matrix parse_matrix(const std::vector<Line>& lines, const std::string& file) {
  auto line = std::ranges::find_if(lines, is_first_row);
  if (line == lines.end()) {
    throw InputError("{}: found neither NCCL's topology XML (<system>) nor the matrix of 'nvidia-smi topo -m'", file);
  }
  try {
    if (line == lines.begin() || line[-1].words[0] != line->words[0]) {
      throw InputError("the line above this row should name the columns; is it missing, or are the lines wrapped?");
    }
    const std::vector<std::string>& header = line[-1].words;
    Matrix matrix;
    const auto begins_affinity = [](const std::string& word) { return boost::iequals(word, "CPU"); };
    matrix.columns.assign(header.begin(), std::ranges::find_if(header, begins_affinity));
    const auto gpus = std::ranges::find_if_not(matrix.columns, names_gpu) - matrix.columns.begin();
    expect_within_limits(gpus, matrix.devices() - gpus);
    for (add_row(line->words, matrix); matrix.gpus() < gpus; add_row((++line)->words, matrix)) {
      if (line + 1 == lines.end())
        throw InputError("the file ends before the row of {}", matrix.columns[matrix.gpus()]);
    }
    line = std::find_if(line + 1, lines.end(), is_first_row);
    if (line != lines.end()) throw InputError("a second matrix begins here; keep one machine's in a file");
    return matrix;
  } catch (const InputError& error) {
    throw InputError("{}:{}: {}", file, line->number, error.what());
  }
}

/// For each device, the lowest one that it reaches by paths no longer than `farthest`.
std::vector<int> groups_within(const Matrix& matrix, Path farthest) {
  std::vector<int> groups(matrix.devices());
  std::iota(groups.begin(), groups.end(), 0);
  for (int gpu = 0; gpu < matrix.gpus(); ++gpu) {
    for (int device = 0; device < matrix.devices(); ++device) {
      const int low = std::min(groups[gpu], groups[device]);
      const int high = std::max(groups[gpu], groups[device]);
      if (low != high && matrix.path(gpu, device) <= farthest) std::ranges::replace(groups, high, low);
    }
  }
  return groups;
}

/// Where NVLink hides the path between two GPUs, their CPUs and their paths to the NICs still tell.
bool share_socket(const Matrix& matrix, int gpu, int device) {
  if (matrix.path(gpu, device) != Path::nvlink) return matrix.path(gpu, device) != Path::sockets;
  if (device >= matrix.gpus()) return true;
  for (int nic = matrix.gpus(); nic < matrix.devices(); ++nic) {
    if ((matrix.path(gpu, nic) == Path::sockets) != (matrix.path(device, nic) == Path::sockets)) return false;
  }
  return matrix.cpu_affinities[gpu] == matrix.cpu_affinities[device];
}

void read_nvlinks(const Matrix& matrix, Node& node) {
  for (int gpu = 0; gpu < matrix.gpus(); ++gpu) {
    for (int peer = 0; peer < matrix.gpus(); ++peer) {
      if (const int links = matrix.rows[gpu][peer].nvlinks; links > 0) node.gpus[gpu].peer_links[peer] = links;
    }
  }
  if (matrix.devices() == matrix.gpus() && !node.gpus[0].peer_links.empty()) {
    node.assume("NVLink hides the PCIe paths in the matrix; GPUs that it joins are taken to share no PCIe switch.");
  }
  // Through a switch, every peer is shown with all of a GPU's links, so the row adds up to more than a GPU has.
  if (const int most = std::ranges::max(node.gpus, {}, &Gpu::links).links(); most <= most_links_of_any_gpu()) {
    if (most > 0) node.assume("The matrix does not show NVSwitches; its few NVLinks are taken to join GPUs directly.");
    return;
  }
  for (int gpu = 0; gpu < matrix.gpus(); ++gpu) {
    node.gpus[gpu].peer_links.clear();
    node.gpus[gpu].switch_links = std::ranges::max(matrix.rows[gpu], {}, &Cell::nvlinks).nvlinks;
  }
}

/// Lines such as "NIC0: mlx5_0" follow the matrix.
std::string legend_name(const std::vector<Line>& lines, const std::string& column) {
  const std::string label = column + ":";
  const auto entry =
      std::ranges::find_if(lines, [&](const Line& line) { return line.words.size() == 2 && line.words[0] == label; });
  return entry == lines.end() ? column : entry->words[1];
}

}  // namespace

Node read_smi_matrix(const std::string& text, const std::string& file) {
  const std::vector<Line> lines = lines_of(text);
  const Matrix matrix = parse_matrix(lines, file);
  const std::vector<int> outer = groups_within(matrix, Path::bridges);
  const std::vector<int> inner = groups_within(matrix, Path::one_bridge);

  Node node;
  for (int device = 0; device < matrix.devices(); ++device) {
    int socket = 0;  // Named after its first GPU.
    while (socket < matrix.gpus() && !share_socket(matrix, socket, device)) ++socket;
    const Slot slot{socket, {outer[device], matrix.devices() + inner[device]}};
    if (device < matrix.gpus()) {
      node.gpus.push_back({.slot = slot});
    } else {
      node.nics.push_back({.slot = slot, .name = legend_name(lines, matrix.columns[device])});
    }
  }
  read_nvlinks(matrix, node);
  return node;
}

}  // namespace tutti::import
