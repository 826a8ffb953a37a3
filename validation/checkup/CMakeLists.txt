tutti_library(checkup
  SOURCES blame.cpp checkup.cpp forecast.cpp gpu_inventory.cpp host_differences.cpp machine.cpp machine_checks.cpp
          path_timer.cpp rounds.cpp shortfall.cpp survey.cpp ucx_inventory.cpp
  USES tutti_import tutti_machine tutti_validation)
target_compile_options(tutti_checkup PRIVATE -O1)

tutti_tests(checkup SOURCES machine_test.cpp paths_test.cpp USES tutti_checkup)
if(TUTTI_TESTS AND TUTTI_HAS_SIMGRID)
  target_sources(checkup_tests PRIVATE tests/forecast_test.cpp)
endif()
