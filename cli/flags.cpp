#include "cli/flags.hpp"

namespace tutti::cli {
namespace {

void add_token_options(CLI::App& command, TokenOptions& options) {
  const std::string group = "Mixture of experts, with --collective dispatch or combine";
  CLI::Option* counts =
      command.add_option("--tokens", options.counts, "Tokens of each rank")->type_name("N,...")->group(group);
  command.add_option("--phase", options.stage, "decode (1 to 512 tokens), prefill (1,024 to 8,192) or both (default)")
      ->excludes(counts)
      ->group(group);
  add_count(command, "--hidden", options.hidden, 1, "Values in a token (7168), of --dtype fp8 (default), bf16 or fp4")
      ->group(group);
  add_count(command, "--topk,--top-k", options.top_k, 1, "Experts of a token (8)")->group(group);
  add_count(command, "--experts", options.experts, 1, "Experts on all ranks (256)")->group(group);
  command.add_option("--routing", options.routing, "uniform (default), balanced, or skewed[:EXPONENT] by Zipf's law")
      ->group(group);
  command.add_option("--groups", options.groups, "Keep a token to some groups of experts, as in 4/8")->group(group);
}

}  // namespace

void add_call_options(CLI::App& command, SharedOptions& options) {
  command.add_option("--dtype", options.type, "float (default), half, bf16, fp8, double, int8, int32 and so on");
  command.add_option("--op", options.op, "sum (default), prod, max, min or avg");
  add_count(command, "--root", options.root, 0, "Root of broadcast and reduce (0)");
  command.add_option("--algo", options.algorithm, "Force an algorithm, such as ring, tree, one_shot or two_shot");
  command.add_option("--proto", options.protocol, "Force a protocol: ll, ll128 or simple");
  add_count(command, "--channels", options.channels, 1, "Force the number of channels (thread blocks)");
  command.add_option("--chunk", options.chunk, "Force the most of a block that a channel moves in a step")
      ->type_name("SIZE");
  command.add_option("--format", options.format_name, "table (default), json or csv");
}

void add_shared_options(CLI::App& command, SharedOptions& options, const std::string& default_last_size) {
  command.add_option(
      "--collective", options.collective,
      "all_reduce (default), all_gather, reduce_scatter, all_to_all, broadcast, reduce, gather, scatter, sendrecv, "
      "dispatch or combine");
  CLI::Option* list = command.add_option("--sizes", options.size_list, "Sizes in bytes, such as 1K,1M,1G");
  command.add_option("-b,--minbytes", options.first_size, "First size of a sweep (8)")->excludes(list);
  command.add_option("-e,--maxbytes", options.last_size, "Last size (" + default_last_size + ")")->excludes(list);
  add_count(command, "-f,--stepfactor", options.size_factor, 2, "Factor between sizes (2)")->excludes(list);
  add_call_options(command, options);
  add_token_options(command, options.tokens);
}

}  // namespace tutti::cli
