#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "models/error.hpp"
#include "models/tests/refusal_of.hpp"
#include "models/tests/scratch_folder.hpp"
#include "validation/doctor/diagnosis.hpp"
#include "validation/doctor/read.hpp"

namespace tutti::doctor {

class Doctor : public testing::Test {
 protected:
  void write(const std::string& name, const std::string& text) { folder_.write(name, text); }

  /// The findings, each as "class/kind [ranks]".
  std::string examine(const std::string& path = "") {
    evidence_.emplace(read_evidence(std::vector{path.empty() ? folder_.path("") : path}));
    diagnosis_ = diagnose(*evidence_);
    std::string headlines;
    for (const Finding& finding : diagnosis_.findings) {
      headlines += fmt::format("{}{}/{}", headlines.empty() ? "" : "; ", label_of(finding.failure), finding.kind);
      for (const int rank : finding.ranks) headlines += fmt::format(" {}", rank);
    }
    return headlines;
  }

  std::string examine_text(const std::string& text, const std::string& name = "job") {
    return examine(folder_.write(name, text));
  }

  void expect_said(const std::string& phrase) const {
    std::string text;
    for (const Finding& finding : diagnosis_.findings) {
      text += finding.summary + "\n";
      for (const std::string& detail : finding.details) text += detail + "\n";
    }
    for (const std::string& gap : diagnosis_.gaps) text += gap + "\n";
    for (const std::string& note : diagnosis_.notes) text += note + "\n";
    EXPECT_THAT(text, testing::HasSubstr(phrase));
  }

  void expect_refused(const std::string& text, const std::string& phrase, const std::string& name = "dump_0") {
    EXPECT_THAT(refusal_of([&] { examine_text(text, name); }), testing::HasSubstr(phrase));
  }

  ScratchFolder folder_;
  std::optional<Evidence> evidence_;
  Diagnosis diagnosis_;
};

/// A flight record of a rank of three, whose process has the pid 100 + rank.
inline std::string flight_record(int communicator, int rank, const std::string& fields) {
  return fmt::format(R"({{"format":"tutti-flight-record","schema":1,"version":"0.1.0","communicator":"{:016x}",)"
                     R"("rank":{},"ranks":3,"host":"n","pid":{},"device":-1,"time":{},{}}})"
                     "\n",
                     communicator, rank, 100 + rank, 1000 + rank, fields);
}

/// The fields of a rank that has made `made` all-reduces, and has waited in the last for `seconds`.
inline std::string after_calls(int made, double seconds = 0, int last_count = 8) {
  const std::string waiting = fmt::format(R"("waiting","waiting":{{"call":{},"seconds":{}}})", made - 1, seconds);
  return fmt::format(R"("state":{},"collectives":{},"transfers":0,"calls":[{{"call":{},"collective":"all_reduce",)"
                     R"("count":{},"dtype":"float","op":"sum","root":0,"captured":false,"time":990.5}}])",
                     seconds > 0 ? waiting : "\"idle\"", made, made - 1, last_count);
}

}  // namespace tutti::doctor
