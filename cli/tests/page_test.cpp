#include <gmock/gmock.h>

#include "cli/accuracy/accuracy_page.hpp"
#include "cli/pages/chart.hpp"
#include "cli/tuning/tuning_page.hpp"
#include "cli/tuning/tuning_tables.hpp"
#include "validation/tests/scored_points.hpp"

namespace tutti::cli {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string tick_labels(const Axis& axis, int at_most) {
  std::string labels;
  for (const double tick : axis.ticks(at_most)) labels += format_quantity(tick, axis.unit) + "|";
  return labels;
}

std::string page_of(const std::vector<Scored>& points, std::string_view title = "Accuracy") {
  return accuracy_page(accuracy_of(points), title);
}

TEST(Html, EscapesTextButNotMarkup) {
  EXPECT_EQ(html("<p>{}{}{:.1f}</p>", "<&\"'\x1b", Html{"<br>"}, 0.5).markup, "<p>&#60;&#38;&#34;&#39; <br>0.5</p>");
}

TEST(Axis, ChoosesRoundTicks) {
  EXPECT_EQ(tick_labels({Unit::bytes, Scale::log, 8, 0x1p33}, 5), "1 KiB|1 MiB|1 GiB|");
  EXPECT_EQ(tick_labels({Unit::bytes, Scale::log, 0x1p19, 0x1p21}, 5), "512 KiB|1 MiB|2 MiB|");
  EXPECT_EQ(tick_labels({Unit::bytes, Scale::linear, 0, 3000}, 5), "0 B|1 KiB|2 KiB|");
  EXPECT_EQ(tick_labels({Unit::seconds, Scale::log, 1e-3, 1}, 5), "1 ms|10 ms|100 ms|1 s|");
  EXPECT_EQ(tick_labels({Unit::seconds, Scale::log, 4e-4, 3e-3}, 5), "500 \u00b5s|1 ms|2 ms|");
  EXPECT_EQ(tick_labels({Unit::fraction, Scale::linear, -0.5, 0.5}, 3), "-50%|0%|50%|");
  EXPECT_EQ(tick_labels({Unit::none, Scale::linear, 0, 5000}, 4), "0|2k|4k|");
}

TEST(Axis, CentresALoneValueAndKeepsZeroInView) {
  const Axis axis = Axis::around(Unit::bytes, Scale::log, std::vector<double>{0, 1024});
  EXPECT_NEAR(axis.position(1024), 0.5, 1e-12);
  EXPECT_EQ(axis.position(0), 0);
  EXPECT_EQ(tick_labels(axis, 5), "512 B|1 KiB|2 KiB|");
  EXPECT_EQ(Axis::around(Unit::none, Scale::linear, std::vector<double>{5, 9}).least, 0);
}

TEST(Chart, PlacesMarksOnItsAxes) {
  // The plot spans x from 46 to 246, and y from 107 up to 7.
  Chart chart({Unit::none, Scale::log, 1, 100}, {Unit::none, Scale::linear, -1, 1}, {260, 125});
  const std::vector<Mark> marks = {{10, 0.5, Colour::red, "a<b"}};
  chart.add_dots(marks, 2);
  chart.add_bars(marks, 4);
  chart.add_line(marks, Colour::blue);
  const std::string svg = chart.svg("").markup;
  EXPECT_THAT(svg, HasSubstr(R"(<circle class="red" cx="146.0" cy="32.0" r="2"><title>a&#60;b</title>)"));
  EXPECT_THAT(svg, HasSubstr(R"(x="144.0" y="32.0" width="4" height="25.0")"));
  EXPECT_THAT(svg, HasSubstr(R"(points="137.0,32.0 146.0,32.0 155.0,32.0")"));
}

TEST(AccuracyPage, LinksTheWorstSeriesToItsChart) {
  const std::string page = page_of({scored(1024, 100, 101, "good"), scored(2048, 2000, 3000, "poor")});
  EXPECT_THAT(page, HasSubstr("<b>25.5%</b><span>median error"));
  EXPECT_THAT(page, HasSubstr(R"(<a href="#series-1">poor all_reduce, 8 ranks on 1 node</a>)"));
  EXPECT_GT(page.find(R"(id="series-1")"), page.find(R"(id="topology-2")"));
  EXPECT_THAT(page, HasSubstr("<title>2 KiB: +50.0%&#10;measured 2 ms&#10;predicted 3 ms with ring ll 2</title>"));
  for (const char* outside : {"http", "<script", "src=", "url("}) EXPECT_THAT(page, Not(HasSubstr(outside)));
}

TEST(AccuracyPage, KeepsUsersTextAsText) {
  std::vector<Scored> points = {forced("<i>", scored(8, 2, 1, "<i>")), forced("ring", scored(8, 1, 2, "<i>"))};
  for (Scored& point : points) point.choice = point.measured.source = "<i>{}";
  const std::string page = page_of(points, "<i>");
  EXPECT_THAT(page, HasSubstr("&#60;i&#62;{}"));
  EXPECT_THAT(page, Not(HasSubstr("<i>")));
}

TEST(AccuracyPage, TakesEmptyMessagesAndNoPoints) {
  EXPECT_THAT(page_of({scored(0, 1, 0)}), Not(testing::ContainsRegex("[\", -](nan|inf)")));
  EXPECT_THAT(page_of({}), HasSubstr("No measurement"));
}

/// `small` wins below 1 KiB, and the default is always the other.
tuning::Table crossing_table(const std::string& small = "tree") {
  const tuning::Recipe first{small, Protocol::ll};
  const tuning::Recipe second{"ring", Protocol::simple, 4};
  const auto curve = [](const std::optional<tuning::Recipe>& recipe, double start, double end) {
    return tuning::Curve{recipe,
                         {{0, Microseconds(start)}, {512, Microseconds((start + end) / 2)}, {1024, Microseconds(end)}}};
  };
  tuning::Table table;
  table.system.topology = small;
  table.jobs = {{{8, 1, 1},
                 {{Collective::all_reduce,
                   {{0, 1023, first, 512, Microseconds(20), {{second, 1.25}}, {{second, 1.25}}},
                    {.from = 1024,
                     .to = max_message_bytes,
                     .choice = second,
                     .reason = "Not " + small + ".",
                     .doubt = {{512, 2048, small}}}},
                   {curve(first, 10, 30), curve(second, 20, 30), curve(std::nullopt, 20, 30)}}}}};
  return table;
}

TEST(RangesTable, HasOnlyTheColumnsThatTheRangesFill) {
  tuning::TunedJob job = crossing_table().jobs[0];
  const TextTable full = ranges_table(job, job.sections[0]);
  EXPECT_EQ(full.title, "all_reduce, 8 ranks on 1 node");
  EXPECT_THAT(full.rows.at(0).cells, testing::ElementsAre("0 B", "1023 B", "tree ll", "512 B", "20.0 us",
                                                          "ring simple 4", "+25.0%", "ring simple 4", "+25.0%", ""));
  EXPECT_EQ(full.rows.at(1).cells.back(), "Not tree. Unstable: from 512 B to 2 KiB, most of all with tree.");
  job.sections[0].ranges = {{8, max_message_bytes, {"ring"}}};
  EXPECT_THAT(ranges_table(job, job.sections[0]).rows.at(0).cells, testing::ElementsAre("8 B", "max", "ring simple"));
}

TEST(TuningPage, ShowsCurvesThresholdsAndGains) {
  tuning::Table table = crossing_table();
  table.basis = tuning::Basis::measured;
  const std::string page = tuning_page(table);
  for (const char* part : {"Times are measured", R"(<g class="curve blue dots"><title>tree ll<)",
                           R"(<g class="curve blue bold"><title>fastest: tree ll<)", R"(class="band amber wide")",
                           "<title>1 KiB: tree ll to ring simple 4", "<title>512 B: +25.0% with tree ll<"}) {
    EXPECT_THAT(page, HasSubstr(part));
  }
  for (const char* absent : {"http", "<script", "nan", "inf"}) EXPECT_THAT(page, Not(HasSubstr(absent)));
  table.jobs[0].sections[0].curves.clear();
  EXPECT_THAT(tuning_page(table), testing::AllOf(Not(HasSubstr("<svg")), HasSubstr("ring simple 4</td>")));
}

TEST(TuningPage, KeepsUsersTextAsText) {
  EXPECT_THAT(tuning_page(crossing_table("<i>{}")), testing::AllOf(Not(HasSubstr("<i>")), HasSubstr("&#60;i&#62;{}")));
}

}  // namespace
}  // namespace tutti::cli
