tutti_library(reports
  SOURCES report.cpp accuracy/accuracy_page.cpp accuracy/accuracy_report.cpp accuracy/accuracy_tables.cpp pages/axis.cpp
          pages/chart.cpp pages/fabric_picture.cpp pages/html.cpp pages/plot.cpp pages/system_sections.cpp
          plan/plan_page.cpp plan/plan_records.cpp plan/plan_words.cpp plan/serving_document.cpp
          plan/serving_sentences.cpp plan/serving_tables.cpp plan/training_document.cpp plan/training_tables.cpp
          prediction/compare_page.cpp tuning/tuning_page.cpp tuning/tuning_tables.cpp
  USES tutti_import tutti_plan tutti_tuning_table tutti_validation nlohmann_json::nlohmann_json)
target_compile_options(tutti_reports PRIVATE -O1)
tutti_tests(reports SOURCES accuracy_report_test.cpp compare_page_test.cpp page_test.cpp USES tutti_reports)

add_executable(tutti_cli
  completion.cpp flags.cpp inputs.cpp main.cpp measurement_options.cpp options.cpp token_options.cpp
  accuracy/accuracy_flags.cpp accuracy/calibrate_command.cpp accuracy/serving_validation.cpp
  accuracy/validate_command.cpp bench/bench_command.cpp bench/bench_flags.cpp bench/bench_report.cpp
  bench/suite_report.cpp bench/token_bench_command.cpp diff/diff_command.cpp diff/diff_report.cpp
  doctor/checkup_command.cpp doctor/checkup_report.cpp doctor/doctor_command.cpp doctor/doctor_report.cpp
  plan/plan_command.cpp plan/plan_options.cpp plan/plan_page_file.cpp plan/training_command.cpp
  prediction/explanation_report.cpp prediction/sim_commands.cpp prediction/sim_flags.cpp prediction/token_systems.cpp
  prediction/trust_report.cpp topo/topo_commands.cpp topo/topo_show.cpp tuning/check_command.cpp tuning/tune_command.cpp
  tuning/tuning_flags.cpp tuning/tuning_report.cpp)
set_target_properties(tutti_cli PROPERTIES OUTPUT_NAME tutti)
target_compile_definitions(tutti_cli PRIVATE TUTTI_VERSION="${PROJECT_VERSION}")
target_compile_options(tutti_cli PRIVATE -O1)
target_link_libraries(tutti_cli PRIVATE tutti_checking tutti_checkup tutti_doctor tutti_fitting tutti_regression
  tutti_reports tutti_results tutti_serving_scores tutti_suites tutti_token_bench tutti_tuning_files CLI11::CLI11)
tutti_install(tutti_cli)
add_custom_command(TARGET tutti_cli POST_BUILD COMMAND tutti_cli completion bash > completion.bash)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/completion.bash DESTINATION share/bash-completion/completions RENAME tutti)

if(TUTTI_TESTS AND TUTTI_HAS_SIMGRID)
  tutti_tests(cli
    SOURCES accuracy_cli_test.cpp cli_test.cpp diff_cli_test.cpp doctor_cli_test.cpp live_cli_test.cpp
            plan_cli_test.cpp published_test.cpp token_cli_test.cpp topo_test.cpp training_cli_test.cpp
            tuning_cli_test.cpp
    USES tutti tutti_models nlohmann_json::nlohmann_json)
  target_compile_definitions(cli_tests PRIVATE
    TUTTI_PROGRAM="$<TARGET_FILE:tutti_cli>" TUTTI_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  add_dependencies(cli_tests tutti_cli)
endif()

if(TUTTI_TESTS)
  add_library(faulty_library MODULE tests/faulty_library.cpp)
  target_include_directories(faulty_library PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(faulty_library PRIVATE TUTTI_LIBRARY="$<TARGET_FILE:tutti>")
  target_link_libraries(faulty_library PRIVATE tutti ${CMAKE_DL_LIBS})
  # A test copies it over libtutti.so, and it must still find the real one.
  set_target_properties(faulty_library PROPERTIES BUILD_RPATH_USE_ORIGIN OFF
                                                  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  tutti_tests(launch SOURCES launch_test.cpp USES tutti_results nlohmann_json::nlohmann_json Threads::Threads)
  target_compile_definitions(launch_tests PRIVATE
    TUTTI_PROGRAM="$<TARGET_FILE:tutti_cli>" TUTTI_FAULTY_LIBRARY="$<TARGET_FILE:faulty_library>")
  add_dependencies(launch_tests tutti_cli faulty_library)
  tutti_tests(suite SOURCES suite_test.cpp USES tutti_models nlohmann_json::nlohmann_json)
  target_compile_definitions(suite_tests PRIVATE
    TUTTI_PROGRAM="$<TARGET_FILE:tutti_cli>" TUTTI_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
    TUTTI_LIBRARY="$<TARGET_FILE:tutti>" TUTTI_FAULTY_LIBRARY="$<TARGET_FILE:faulty_library>")
  add_dependencies(suite_tests tutti_cli faulty_library)
  if(TARGET mpi_peer AND MPIEXEC_EXECUTABLE AND NOT TUTTI_SANITIZE) # MPI is not clean under sanitizers.
    target_compile_definitions(suite_tests PRIVATE
      TUTTI_MPI_PEER="$<TARGET_FILE:mpi_peer>" TUTTI_MPIRUN="${MPIEXEC_EXECUTABLE}")
    add_dependencies(suite_tests mpi_peer)
  endif()
endif()
