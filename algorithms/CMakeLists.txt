file(GLOB catalog CONFIGURE_DEPENDS catalog/*.cpp vendors/*.cpp)
tutti_library(algorithms
  SOURCES chooser.cpp crews.cpp direct.cpp estimate.cpp folding.cpp job.cpp lower_bound.cpp pace.cpp registry.cpp schedule.cpp selection.cpp task_graph.cpp traffic.cpp verifier.cpp ${catalog}
  USES tutti_models Threads::Threads)
# Every algorithm names its functions alike.
file(GLOB algorithms catalog/*.cpp)
set_source_files_properties(${algorithms} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

tutti_tests(algorithms SOURCES direct_test.cpp selection_test.cpp vendor_test.cpp verifier_test.cpp USES tutti_algorithms)
