tutti_library(models
  SOURCES evidence.cpp fabric.cpp faults.cpp graph.cpp library_costs.cpp listed_links.cpp names.cpp network_wiring.cpp node_wiring.cpp parameter.cpp placement.cpp
          printable.cpp routing.cpp settings.cpp text_file.cpp token_costs.cpp topology.cpp topology_file.cpp units.cpp wiring.cpp workload.cpp yaml_document.cpp
  USES tutti_topologies fmt::fmt Boost::headers PkgConfig::YamlCpp)
# As object files of their own, these stay out of libtutti.so, and yaml-cpp with them.
set_source_files_properties(parameter.cpp topology_file.cpp yaml_document.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

tutti_tests(models
  SOURCES fabric_test.cpp faults_test.cpp network_test.cpp node_test.cpp symmetry_test.cpp topology_test.cpp
          text_test.cpp units_test.cpp
  USES tutti_models)

if(TUTTI_HAS_COMMAND)
  add_subdirectory(import)
endif()
add_subdirectory(llm)
add_subdirectory(tuning)
