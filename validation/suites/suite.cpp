#include "validation/suites/suite.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>

#include "models/error.hpp"
#include "models/names.hpp"
#include "runtime/environment.hpp"
#include "validation/suites/session.hpp"

namespace tutti {
namespace {

struct Suite {
  std::string_view name;
  void (*run)(Session&);
};

/// In the order in which they run: only the first can see a process's first communicator.
constexpr std::array<Suite, 8> all_suites = {{{"setup", run_setup_suite},
                                              {"grid", run_grid_suite},
                                              {"staged", run_staged_suite},
                                              {"group", run_group_suite},
                                              {"odd", run_odd_suite},
                                              {"blocks", run_blocks_suite},
                                              {"windows", run_windows_suite},
                                              {"calls", run_calls_suite}}};

std::set<const Suite*> suites_named(const std::vector<std::string>& words) {
  std::array<std::string_view, all_suites.size()> names;
  std::ranges::transform(all_suites, names.begin(), &Suite::name);
  std::set<const Suite*> suites;
  for (const std::string& word : words) suites.insert(&all_suites.at(find_name("suite", word, names)));
  return suites;
}

}  // namespace

void run_suites(const SuitePlan& plan, const SuiteListener& listener) {
  const std::set<const Suite*> suites = suites_named(plan.suites);
  if (environment_text("NCCL_MAX_CTAS")) throw InputError("a suite caps thread blocks itself; unset NCCL_MAX_CTAS");
  if (std::ranges::any_of(suites, [](const Suite* suite) { return suite->run == run_staged_suite; })) {
    if (suites.size() > 1) throw InputError("the staged suite needs a run of its own, as NCCL reads variables once");
    setenv("NCCL_P2P_DIRECT_DISABLE", "1", 1);
  }
  Session session(plan, listener);
  for (const Suite* suite : suites) {
    session.begin(suite->name);
    suite->run(session);
  }
  session.end();
}

}  // namespace tutti
