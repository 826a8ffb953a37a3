add_library(tutti_api OBJECT boundary.cpp creation.cpp device_api.cpp extensions.cpp group.cpp handle.cpp
                             lifetime.cpp memory.cpp remains.cpp tokens.cpp transfers.cpp)
target_link_libraries(tutti_api PUBLIC tutti_runtime)

function(tutti_shared_library target platform)
  set(runtime ${PROJECT_SOURCE_DIR}/runtime)
  add_library(${target} SHARED)
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${runtime}/include> $<INSTALL_INTERFACE:include>)
  target_link_libraries(${target} PRIVATE tutti_api tutti_backend_${platform})
  target_link_options(${target} PRIVATE LINKER:--version-script=${runtime}/exports.map,--as-needed,--no-undefined)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${runtime}/exports.map)
endfunction()

# The library under a vendor's name: tutti_stand_in(rccl 1 hip) makes librccl.so.1 and librccl.so.
# It is no symbolic link, because the loader, ldconfig and the linker go by the soname inside the file.
function(tutti_stand_in name version platform)
  tutti_shared_library(tutti_as_${name} ${platform})
  set_target_properties(tutti_as_${name} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${version})
  add_dependencies(tutti tutti_as_${name})
  tutti_install(tutti_as_${name})
endfunction()

tutti_shared_library(tutti ${TUTTI_GPU_PLATFORM})
add_library(Tutti::tutti ALIAS tutti)
tutti_install(tutti EXPORT Tutti)
tutti_stand_in(nccl 2 ${TUTTI_GPU_PLATFORM})
if(TUTTI_HAS_HIP)
  tutti_stand_in(rccl 1 hip)
endif()
install(DIRECTORY ../include/ DESTINATION include)

if(TUTTI_TESTS)
  set(tests ${PROJECT_SOURCE_DIR}/runtime/tests)
  set(stand_ins $<TARGET_FILE:tutti_as_nccl>)
  if(TUTTI_HAS_HIP)
    list(APPEND stand_ins $<TARGET_FILE:tutti_as_rccl>)
  endif()
  add_test(NAME runtime.StandInExportsTheApi COMMAND ${tests}/check_library.sh ${stand_ins})
  if(NOT TUTTI_SANITIZE) # A sanitizer's library must be the first in its process.
    add_test(NAME runtime.ProgramsLinkedAgainstNcclRun
             COMMAND ${tests}/check_drop_in.sh ${CMAKE_C_COMPILER} $<TARGET_FILE_DIR:tutti>)
  endif()
endif()
