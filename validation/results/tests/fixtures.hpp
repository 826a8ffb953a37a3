#pragma once

#include <gmock/gmock.h>

#include <filesystem>

#include "models/error.hpp"
#include "models/names.hpp"
#include "models/tests/scratch_folder.hpp"
#include "validation/results/fields.hpp"
#include "validation/results/read.hpp"

namespace tutti::results {

using testing::ElementsAre;
using testing::HasSubstr;

/// As in "all_reduce float 1024 B 12.5 us 2/4", for 4 ranks on 2 nodes.
inline std::vector<std::string> summary_of(const Results& results) {
  std::vector<std::string> lines;
  for (const Measurement& each : results.measurements) {
    lines.push_back(fmt::format("{} {} {} B {:g} us {}/{}", name_of(each.call.collective), name_of(each.call.type),
                                each.size, Microseconds(each.time).count(), each.nodes, each.ranks));
  }
  return lines;
}

class ResultFiles : public testing::Test {
 protected:
  Results read(const std::string& text, const std::string& name = "file") {
    return read_results(folder_.write(name, text));
  }
  std::vector<std::string> summary(const std::string& text, const std::string& name = "file") {
    return summary_of(read(text, name));
  }
  Measurement first(const std::string& text) { return read(text).measurements.at(0); }

  void expect_refusal(const std::string& text, const std::string& cause) {
    EXPECT_THAT([&] { read(text); }, testing::ThrowsMessage<InputError>(HasSubstr(cause)));
  }

  const std::string shared_ = TUTTI_SOURCE_DIR "/../shared/";

 private:
  ScratchFolder folder_;
};

}  // namespace tutti::results
