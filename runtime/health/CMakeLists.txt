# Part of the runtime's library, since they use its switchboard. Only the log is on the path of a call.
add_library(tutti_health OBJECT absence.cpp attendance.cpp caller.cpp disagreement.cpp endpoint.cpp flight_record.cpp
                                health.cpp inquest.cpp report.cpp sentry.cpp wording.cpp)
target_link_libraries(tutti_health PRIVATE tutti_models nlohmann_json::nlohmann_json)
target_compile_definitions(tutti_health PRIVATE TUTTI_RELEASE="${PROJECT_VERSION}")
target_compile_options(tutti_health PRIVATE $<$<CONFIG:Release>:-O1>)
target_sources(tutti_runtime PRIVATE call_log.cpp $<TARGET_OBJECTS:tutti_health>)

tutti_tests(absence SOURCES absence_test.cpp USES tutti_runtime)
tutti_tests(health SOURCES campaign_test.cpp reports_test.cpp USES tutti_test_call)
if(TUTTI_TESTS AND Ucx_FOUND)
  target_compile_definitions(health_tests PRIVATE TUTTI_HAS_UCX)
endif()
