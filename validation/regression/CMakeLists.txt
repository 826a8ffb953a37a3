tutti_library(regression SOURCES curve.cpp diff.cpp dips.cpp layer.cpp noise.cpp shifts.cpp sources.cpp
                         USES tutti_validation)
target_compile_options(tutti_regression PRIVATE -O1)

if(TUTTI_TESTS)
  tutti_tests(regression SOURCES diff_test.cpp USES tutti_regression tutti_results)
  target_compile_definitions(regression_tests PRIVATE TUTTI_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endif()
