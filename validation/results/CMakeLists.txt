tutti_library(results
  SOURCES collector.cpp csv_results.cpp csv_rows.cpp csv_table.cpp fields.cpp inference.cpp json_results.cpp
          json_tree.cpp log_facts.cpp log_line.cpp log_reader.cpp log_row.cpp read.cpp records.cpp run.cpp
  USES tutti_models nlohmann_json::nlohmann_json ${CSV_LIBRARY})
target_compile_options(tutti_results PRIVATE -O1)

if(TUTTI_TESTS)
  tutti_tests(results SOURCES csv_test.cpp json_test.cpp log_test.cpp USES tutti_results)
  target_compile_definitions(results_tests PRIVATE TUTTI_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endif()
