add_library(tutti_tuner SHARED forced_choice.cpp plugin.cpp rules.cpp table_transfer.cpp tuner.cpp)
target_link_libraries(tutti_tuner PRIVATE tutti_environment tutti_tuning_files ${CMAKE_DL_LIBS})
# NCCL closes its tuner with the last communicator. A forced choice must outlast that, so the plugin stays loaded.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(tutti_tuner PRIVATE LINKER:--version-script=${exports},--as-needed,--no-undefined,-z,nodelete)
set_target_properties(tutti_tuner PROPERTIES OUTPUT_NAME nccl-tuner-tutti LINK_DEPENDS ${exports} UNITY_BUILD ON)
tutti_install(tutti_tuner)
add_dependencies(tutti tutti_tuner)

tutti_tests(tuner SOURCES tuner_test.cpp USES tutti_runtime tutti_tuning_files ${CMAKE_DL_LIBS})
if(TUTTI_TESTS)
  target_compile_definitions(tuner_tests PRIVATE TUTTI_TUNER="$<TARGET_FILE:tutti_tuner>")
  target_link_options(tuner_tests PRIVATE LINKER:--export-dynamic-symbol=ncclGetVersion) # It stands in for NCCL.
  add_dependencies(tuner_tests tutti_tuner)
endif()
