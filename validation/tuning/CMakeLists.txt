tutti_library(checking
  SOURCES contenders.cpp correction.cpp elsewhere.cpp evidence.cpp gathering.cpp judgement.cpp on_hardware.cpp probes.cpp
          run_kinds.cpp shapes.cpp way_timer.cpp
  USES tutti_suites tutti_tuning_search)
target_compile_options(tutti_checking PRIVATE -O1)
tutti_tests(checking SOURCES judgement_test.cpp USES tutti_checking)
