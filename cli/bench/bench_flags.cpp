#include "cli/bench/bench_flags.hpp"

#include "cli/flags.hpp"

namespace tutti::cli {
namespace {

void add_bench_options(CLI::App& command, SharedOptions& shared, BenchOptions& options) {
  command.add_option("--backend", options.backend, "host, cuda or hip (a GPU if there is one)");
  add_count(command, "--ranks", options.ranks, 1, "Ranks, which may share GPUs (one for each GPU, and at least 2)");
  add_shared_options(command, shared, "256M on a GPU, 32M on the host");
  BenchMethod& method = options.method;
  CLI::Option* graph = command.add_flag("--graph", method.graph, "Replay CUDA graphs instead of launching each call");
  add_count(command, "-w,--warmup", method.warm_up_calls, 0, "Calls before timing starts (up to 5)");
  add_count(command, "-n,--iters", method.calls_per_batch, 1, "Calls in a batch (enough for 1.5 ms)");
  add_count(command, "--batches", method.batches, 1, "Timed batches, whose median is reported (up to 5)");
  add_count(command, "--offset", method.offset, 0, "Shift buffers off their alignment by this many elements");
  CLI::Option* against =
      command.add_option("--against", options.peer_library, "Also time another library with NCCL's C API")
          ->type_name("LIBRARY.so");
  CLI::Option* suite = command
                           .add_option("--suite", options.suites,
                                       "Compare the two in: grid, staged, windows, blocks, odd, group, setup or calls")
                           ->type_name("NAME,...")
                           ->needs(against);
  command.add_flag("--plain", options.plain, "In a suite, only launch each call")->needs(suite)->excludes(graph);
  command.add_flag("--contenders", options.contenders, "Time each choice that has a chance, for calibrate")
      ->excludes(against);
  add_id_file_option(command, options.id_file);
}

}  // namespace

CLI::App* add_bench_command(CLI::App& app, SharedOptions& shared, BenchOptions& options) {
  CLI::App* command = app.add_subcommand("bench", "Measure and check it here, or under mpirun, srun or torchrun");
  command->footer("Example: tutti bench --ranks 4 -b 1K -e 16M -f 4");
  add_bench_options(*command, shared, options);
  return command;
}

}  // namespace tutti::cli
