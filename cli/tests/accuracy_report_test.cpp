#include "cli/accuracy/accuracy_report.hpp"

#include <gmock/gmock.h>

#include "validation/tests/scored_points.hpp"

namespace tutti::cli {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::vector<Scored> contest = {forced("ring", scored(1024, 100, 150)), forced("tree", scored(1024, 125, 100))};

std::string printed(Format format, const std::vector<Scored>& points) {
  testing::internal::CaptureStdout();
  print_accuracy(format, accuracy_of(points));
  return testing::internal::GetCapturedStdout();
}

TEST(AccuracyReport, PrintsTables) {
  const std::string text = printed(Format::table, contest);
  EXPECT_THAT(text, HasSubstr("   all       2   35.0%  47.0%  +15.0%\n"));
  EXPECT_THAT(text, HasSubstr("   over 64 MiB       0       -      -       -\n"));
  EXPECT_THAT(text, HasSubstr("within 5% of the fastest at 0 of 1 size\n"));
  EXPECT_THAT(text, HasSubstr("1 KiB   25.0%  tree  125.0 us  ring     100.0 us"));
  EXPECT_THAT(printed(Format::table, {scored(8, 1, 1)}), Not(HasSubstr("Forced")));
}

TEST(AccuracyReport, PutsEveryFigureAndPointInJson) {
  const Json document = Json::parse(printed(Format::json, contest));
  EXPECT_EQ(document.at("schema"), 1);
  EXPECT_NEAR(document.at("/overall/median_error"_json_pointer).get<double>(), 0.35, 1e-12);
  EXPECT_TRUE(document.at("/topologies/0/bands/2/median_error"_json_pointer).is_null());
  EXPECT_EQ(document.at("/series/0/algo"_json_pointer), "ring");
  EXPECT_EQ(document.at("/series/1/results/0/measured_us"_json_pointer), 125.0);
  EXPECT_EQ(document.at("/forced_choices/misses/0/picked/algo"_json_pointer), "tree");
}

TEST(AccuracyReport, KeepsUsersTextHarmless) {
  const std::vector<Scored> points = {scored(8, 371.7, 371.7, "=a,b\x1b[2J")};
  EXPECT_EQ(printed(Format::csv, points),
            "topology,nodes,ranks,shares_gpus,collective,dtype,op,graph,library,source,algo,proto,channels,bytes,"
            "measured_us,predicted_us,signed_error,predicted_choice,location\n"
            "\"'=a,b [2J\",1,8,false,all_reduce,float,sum,false,,,auto,auto,0,8,371.7,371.7,0.0,ring ll 2,\n");
  EXPECT_THAT(printed(Format::table, points), Not(HasSubstr("\x1b")));
}

}  // namespace
}  // namespace tutti::cli
