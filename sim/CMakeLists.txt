tutti_library(sim SOURCES explanation.cpp isolation.cpp player.cpp prediction.cpp simulation.cpp timeline.cpp
                          token_player.cpp token_prediction.cpp trust.cpp uncontended_flows.cpp
                  USES tutti_algorithms nlohmann_json::nlohmann_json)
if(TUTTI_HAS_SIMGRID)
  target_sources(tutti_sim PRIVATE flow_network_simgrid.cpp)
  # SimGrid 3.35 keeps its signals in inline variables, which must be the same ones as in its library.
  set_source_files_properties(flow_network_simgrid.cpp PROPERTIES COMPILE_OPTIONS -fvisibility=default)
  target_include_directories(tutti_sim SYSTEM PRIVATE ${SIMGRID_INCLUDE_DIR})
  target_link_libraries(tutti_sim PRIVATE ${SIMGRID_LIBRARY})
  tutti_tests(sim SOURCES flow_network_test.cpp library_test.cpp prediction_test.cpp token_prediction_test.cpp trust_test.cpp USES tutti_sim)
else()
  target_sources(tutti_sim PRIVATE flow_network_missing.cpp)
endif()

add_subdirectory(plan)
add_subdirectory(tuning)
