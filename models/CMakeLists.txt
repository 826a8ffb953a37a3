tutti_library(models
  SOURCES fabric.cpp names.cpp placement.cpp settings.cpp topology.cpp topology_file.cpp units.cpp workload.cpp
  USES tutti_topologies fmt::fmt Boost::headers PkgConfig::YamlCpp)

tutti_tests(models SOURCES fabric_test.cpp topology_test.cpp units_test.cpp USES tutti_models)

add_subdirectory(import)
