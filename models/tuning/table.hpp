#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/workload.hpp"

// A tuning table: what to run at which size, and the times that it was decided by. docs/tuning-tables.md has the file.
// Sizes are nccl-tests', and so those of a call's larger buffer.
namespace tutti::tuning {

/// A choice by its names, which mean the same in any process.
struct Recipe {
  std::string algorithm;
  Protocol protocol = Protocol::simple;
  int channels = 0;  ///< 0 leaves it to the library, like `chunk`.
  Bytes chunk = 0;   ///< The most of one block that a channel moves in a step.

  /// As in "ring ll128", "ring ll128 16" or "ring simple 16 chunk 64 KiB".
  [[nodiscard]] std::string text() const;
  auto operator<=>(const Recipe&) const = default;  // NOLINT(modernize-use-nullptr): a false finding.
};

/// Another choice, and its time over that of a range's own.
struct Rival {
  Recipe recipe;
  double ratio = 1;

  bool operator==(const Rival&) const = default;
};

/// Where a threshold goes when each calibrated value in turn moves by its error.
struct Doubt {
  Bytes least = 0;
  Bytes most = 0;
  std::string cause;  ///< The path of the value that moves it furthest.

  bool operator==(const Doubt&) const = default;
};

struct Range {
  Bytes from = 0;  ///< Both ends belong to it.
  Bytes to = 0;
  Recipe choice;

  // What is known of it at one size in its middle. A table that was typed or imported has none of this.
  Bytes at = 0;
  std::optional<Seconds> time = {};
  std::optional<Rival> runner_up = {};
  std::optional<Rival> usual = {};  ///< The library's default.

  std::string reason = {};          ///< One sentence on why it takes over from the range before.
  std::optional<Doubt> doubt = {};  ///< Only where `from` moves much.

  bool operator==(const Range&) const = default;
};

struct Curve {
  struct Point {
    Bytes size = 0;
    Seconds time{};

    bool operator==(const Point&) const = default;
  };

  std::optional<Recipe> recipe;  ///< None for the library's default, whatever that is at each size.
  std::vector<Point> points;     ///< By rising size.

  /// On a straight line between its neighbours. Nothing outside the curve.
  [[nodiscard]] std::optional<Seconds> time_at(Bytes size) const;
  bool operator==(const Curve&) const = default;
};

/// One collective of one job.
struct Section {
  Collective collective = Collective::all_reduce;
  std::vector<Range> ranges;  ///< By rising size, with no overlap. A gap is left to the library.
  std::vector<Curve> curves = {};

  [[nodiscard]] const Range* range_of(Bytes size) const;
  [[nodiscard]] const Curve* curve_of(const std::optional<Recipe>& recipe) const;
  [[nodiscard]] std::optional<Seconds> time_of(const std::optional<Recipe>& recipe, Bytes size) const;
  bool operator==(const Section&) const = default;
};

/// In a table, 0 stands for any number.
struct Shape {
  int ranks = 0;
  int nodes = 0;    ///< Hosts.
  int domains = 0;  ///< NVLink domains, which NCCL calls nodes.

  /// As in "16 ranks on 2 nodes", with the domains where they are fewer than the nodes.
  [[nodiscard]] std::string text() const;
  /// Whether each number is equal, or 0 on either side.
  [[nodiscard]] bool admits(const Shape& other) const;
  bool operator==(const Shape&) const = default;
};

struct TunedJob {
  Shape shape;
  std::vector<Section> sections;

  [[nodiscard]] const Section* section_of(Collective collective) const;
  bool operator==(const TunedJob&) const = default;
};

/// What a table is for. Empty text or 0 says nothing.
struct System {
  std::string topology = {};  ///< Its name.
  std::string device = {};    ///< The GPU's model, such as "h100", or "host".
  int gpus_per_node = 0;
  int nodes_per_domain = 0;
  bool shares_device = false;  ///< All ranks of a job are on one GPU, or on the host's memory.

  bool operator==(const System&) const = default;
};

enum class Basis : std::uint8_t { unknown, predicted, measured };

struct Table {
  Library library = Library::tutti;
  System system;
  Basis basis = Basis::unknown;

  // The calls that the times are of. The choices apply to all calls.
  DataType type = DataType::f32;
  ReduceOp op = ReduceOp::sum;
  int root = 0;
  bool graph = false;
  bool direct = false;  ///< Tutti's ranks use each other's buffers.

  std::vector<TunedJob> jobs;

  /// One of those calls, without its count.
  [[nodiscard]] Call call_of(Collective collective) const { return {collective, type, op, root}; }
  /// The range for a call in the first job that admits `shape` and has one. Null if there is none.
  [[nodiscard]] const Range* range_of(const Shape& shape, Collective collective, Bytes size) const;
  /// Those ranges for all sizes, with the curves of the first such job.
  [[nodiscard]] Section section_for(const Shape& shape, Collective collective) const;
  [[nodiscard]] bool has_ranges() const;
  /// Among its curves too.
  [[nodiscard]] bool has_chunks() const;
  /// Of all that decides a choice: the library, the system, the shapes, and each range's ends and choice.
  [[nodiscard]] std::uint64_t digest() const;
  bool operator==(const Table&) const = default;
};

}  // namespace tutti::tuning
