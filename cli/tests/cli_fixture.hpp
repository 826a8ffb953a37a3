#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <nlohmann/json.hpp>

#include <sstream>

#include "models/tests/scratch_folder.hpp"

namespace tutti {

class Cli : public testing::Test {
 protected:
  struct Run {
    int status = 0;
    std::string out;
    std::string err;
  };

  Run tutti(const std::string& arguments) {
    const std::string command = fmt::format("cd '{}' && '{}' {} >'{}' 2>'{}'", TUTTI_SOURCE_DIR, TUTTI_PROGRAM,
                                            arguments, folder_.path("out"), folder_.path("err"));
    const int status = std::system(command.c_str());
    return {WEXITSTATUS(status), contents("out"), contents("err")};
  }

  nlohmann::json json_of(const std::string& arguments) {
    const Run run = tutti(arguments + " --format json");
    EXPECT_EQ(run.status, 0) << run.err;
    return nlohmann::json::parse(run.out);
  }

  void expect_refusal(const std::string& arguments, const std::string& message) {
    const Run run = tutti(arguments);
    EXPECT_EQ(run.status, 2) << arguments;
    EXPECT_EQ(run.out, "") << arguments;
    EXPECT_THAT(run.err, testing::HasSubstr(message)) << arguments;
  }

  std::string contents(const std::string& name) {
    std::ostringstream text;
    text << std::ifstream(folder_.path(name)).rdbuf();
    return text.str();
  }

  ScratchFolder folder_;
};

}  // namespace tutti
