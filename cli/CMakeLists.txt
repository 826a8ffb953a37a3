tutti_library(reports
  SOURCES accuracy_page.cpp accuracy_report.cpp accuracy_tables.cpp axis.cpp chart.cpp html.cpp report.cpp
  USES tutti_validation nlohmann_json::nlohmann_json)
target_compile_options(tutti_reports PRIVATE -O1)
tutti_tests(reports SOURCES accuracy_report_test.cpp page_test.cpp USES tutti_reports)

add_executable(tutti_cli bench_command.cpp calibrate_command.cpp explanation_report.cpp main.cpp inputs.cpp measurement_options.cpp
                         options.cpp sim_commands.cpp topo_commands.cpp topo_show.cpp trust_report.cpp validate_command.cpp)
set_target_properties(tutti_cli PROPERTIES OUTPUT_NAME tutti)
target_compile_definitions(tutti_cli PRIVATE TUTTI_VERSION="${PROJECT_VERSION}")
target_compile_options(tutti_cli PRIVATE -O1)
target_link_libraries(tutti_cli PRIVATE tutti_fitting tutti_import tutti_reports tutti_results CLI11::CLI11)

if(TUTTI_TESTS AND TUTTI_HAS_SIMGRID)
  tutti_tests(cli SOURCES accuracy_cli_test.cpp cli_test.cpp published_test.cpp topo_test.cpp USES tutti_models nlohmann_json::nlohmann_json)
  target_compile_definitions(cli_tests PRIVATE
    TUTTI_PROGRAM="$<TARGET_FILE:tutti_cli>" TUTTI_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  add_dependencies(cli_tests tutti_cli)
endif()
