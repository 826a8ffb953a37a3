file(GLOB catalog CONFIGURE_DEPENDS catalog/*.cpp vendors/*.cpp)
tutti_library(algorithms
  SOURCES chooser.cpp crews.cpp direct.cpp direct_graph.cpp estimate.cpp folding.cpp hop_shape.cpp job.cpp lower_bound.cpp
          pace.cpp registry.cpp runtime_limits.cpp schedule.cpp selection.cpp task_graph.cpp traffic.cpp verdict.cpp
          token_counts.cpp token_job.cpp token_load.cpp token_schedule.cpp verifier.cpp ${catalog}
  USES tutti_models tutti_tuning_table Threads::Threads)
# Every algorithm names its functions alike.
file(GLOB algorithms catalog/*.cpp)
set_source_files_properties(${algorithms} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

tutti_tests(algorithms SOURCES direct_test.cpp selection_test.cpp token_test.cpp vendor_test.cpp verifier_test.cpp USES tutti_algorithms)
