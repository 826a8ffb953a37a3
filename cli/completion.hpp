#pragma once

namespace CLI {
class App;
}

namespace tutti::cli {

/// `tutti completion SHELL` prints a line that makes the shell ask this program, so that it knows every option.
void add_completion_command(CLI::App& app);

}  // namespace tutti::cli
