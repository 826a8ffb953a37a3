#include "validation/results/log_facts.hpp"

#include <algorithm>

#include "models/names.hpp"
#include "models/placement.hpp"
#include "models/settings.hpp"

namespace tutti::results {
namespace {

bool is_bench_title(std::string_view line) {
  return contains(line, "# measured ") && contains(line, " ranks on ");
}

/// "# Measured all_reduce with 8 ranks on 1 x NVIDIA H100, ..." or "... on the host across 2 nodes, ..."
void read_bench_title(Words words, Run& run) {
  run.declared = TestName{parse_name<Collective>(word_after(words, "measured"))};
  run.shared.library = Library::tutti;
  const std::string_view nodes = word_after(words, "across");
  run.shared.nodes = nodes.empty() ? 1 : parse_ranks(nodes);
  const int ranks = run.shared.ranks = parse_ranks(word_after(words, "with"));
  const std::string_view place = word_after(words, "on");
  const int gpus = place == "the" ? 0 : parse_ranks(place);
  run.shared.shares_gpus = gpus <= 1 && gpus < ranks;
  run.partly_shared = are_partly_shared(gpus, run.shared);
}

void read_version(std::string_view line, Words words, Run& run) {
  constexpr std::string_view linked = "nccl-library=";
  if (contains(line, "rccl-tests: version") || contains(line, "# rccl-tests version")) run.set_library(Library::rccl);
  for (const std::string_view word : words) {
    const bool is_linked_version = word.size() > linked.size() && word.substr(1).starts_with(linked.substr(1));
    if (is_linked_version && is_integer(word.substr(linked.size()))) run.set_version_code(word.substr(linked.size()));
  }
  for (const auto& [mark, library] : {std::pair("nccl version", Library::nccl), {"rccl version", Library::rccl}}) {
    const std::size_t at = line.find(mark);
    if (at == std::string_view::npos) continue;
    const std::size_t number = line.find_first_not_of(" :", at + std::string_view(mark).size());
    run.set_library(library, line.substr(std::min(number, line.size())));
  }
}

/// "AllReduce: 1024 Bytes -> Algo RING proto LL channel{Lo..Hi}={0..3}"
void read_tuning(Words words, Run& run) {
  const std::optional<double> size = number_in(words[1]);
  if (!size || !is_integer(words[1])) return;
  const std::string_view range = word_after(words, word_after(words, "proto"));
  const auto [low, high] = cut(cut(cut(range, "={").second, "}").first, "..");
  const std::string channels =
      is_integer(low) && is_integer(high) ? fmt::format("{}", *number_in(high) - *number_in(low) + 1) : "";
  run.logged_choices[*size] = nccl_choice_named(word_after(words, "algo"), word_after(words, "proto"), channels);
}

}  // namespace

Stage stage_of(std::string_view line) {
  if (contains(line, "ccl-tests version ") || is_bench_title(line)) return Stage::banner;
  if (contains(line, "collective test starting:")) return Stage::name;
  if (contains(line, "nthread") && contains(line, "minbytes")) return Stage::options;
  if (contains(line, "using devices")) return Stage::devices;
  if (contains(line, "#") && contains(line, "  in-place")) return Stage::placements;
  return Stage::none;
}

void read_facts(std::string_view line, Words words, Run& run, Collector& collector) {
  switch (stage_of(line)) {
    case Stage::name:
      run.declared = test_named_in(word_after(words, "starting:"));
      break;
    case Stage::options:
      run.shared.graph = number_in(word_after(words, "graph:")).value_or(0) > 0;
      break;
    case Stage::placements:
      if (!contains(line, "out-of-place")) collector.remark(in_place_only);
      break;
    default:
      break;
  }
  if (is_bench_title(line)) read_bench_title(words, run);
  if (contains(line, "# graph replays;")) run.shared.graph = true;
  if (contains(line, "# large calls go from buffer to buffer")) run.shared.direct = true;
  if (contains(line, "# no choice is forced")) run.shared.is_default = true;
  if (contains(line, "out of bounds values") && contains(line, "failed")) run.failed = true;
  if (contains(line, " bytes -> algo ")) read_tuning(words, run);
  if (contains(line, "version")) read_version(line, words, run);
  if (contains(line, " set by environment to ")) run.set_variable(words.front(), word_after(words, "to"), collector);
}

std::optional<std::string_view> read_device(Words words, Run& run) {
  const std::string_view rank = word_after(words, "rank");
  const std::string_view host = word_after(words, "on");
  const std::string_view index = word_after(words, "device");
  if (!is_integer(rank) || host.empty() || !is_integer(index) || word_after(words, host) != "device")
    return std::nullopt;

  const Words after = words.subspan(std::ranges::find(words, "device") - words.begin() + 2);
  const std::string_view group = word_after(words, "group");
  const char* end = words.back().data() + words.back().size();
  run.add_device(parse_count(rank, 0, max_job_ranks - 1),
                 {std::string(host), fmt::format("{} {}", index, after.empty() ? "" : after.front()),
                  group.empty() ? 0 : parse_count(group, 0, max_job_ranks)},
                 std::string_view(index.data(), end));
  return host;
}

std::optional<TestName> commanded_test(Words words) {
  for (const std::string_view word : words) {
    const std::string_view program = word.substr(word.rfind('/') + 1);
    if (!contains(program, "_perf")) continue;
    if (const std::optional<TestName> test = test_named_in(program)) return test;
  }
  return std::nullopt;
}

}  // namespace tutti::results
