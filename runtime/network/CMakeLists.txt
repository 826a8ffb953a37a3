option(TUTTI_UCX "Reach other nodes where UCX's headers are installed" ON)
if(TUTTI_UCX)
  pkg_check_modules(Ucx QUIET ucx>=1.13)
endif()
# The archive spares libtutti.so a dependency.
find_library(PUGIXML_ARCHIVE NAMES libpugixml.a pugixml HINTS ${PugiXml_LIBRARY_DIRS} REQUIRED)

# These are part of the runtime's library, since they use its log.
target_sources(tutti_runtime PRIVATE devices.cpp link.cpp nearest_nic.cpp pci_tree.cpp proxy.cpp topology_dump.cpp)
target_include_directories(tutti_runtime SYSTEM PRIVATE ${PugiXml_INCLUDE_DIRS} ${Ucx_INCLUDE_DIRS})
target_link_libraries(tutti_runtime PRIVATE ${PUGIXML_ARCHIVE} ${CMAKE_DL_LIBS})
set(tests nearest_nic_test.cpp)
if(Ucx_FOUND)
  target_sources(tutti_runtime PRIVATE ucx_library.cpp ucx_messenger.cpp)
  list(APPEND tests proxy_test.cpp)
else()
  target_sources(tutti_runtime PRIVATE ucx_missing.cpp)
  message(STATUS "No UCX 1.13 or later, so all ranks must be on one node. To get it: apt-get install libucx-dev")
endif()

tutti_tests(network SOURCES ${tests} USES tutti_runtime tutti_import)
