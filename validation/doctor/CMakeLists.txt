tutti_library(doctor
  SOURCES data.cpp diagnosis.cpp errors.cpp evidence.cpp flight_record.cpp hangs.cpp json_data.cpp live.cpp
          log_reader.cpp log_roster.cpp log_syntax.cpp mismatches.cpp pickle_data.cpp read.cpp replay.cpp setup.cpp
          stalls.cpp states.cpp stragglers.cpp torch_dump.cpp warnings.cpp wording.cpp workers.cpp
  USES tutti_results)
target_compile_options(tutti_doctor PRIVATE -O1)

if(TUTTI_TESTS)
  tutti_tests(doctor SOURCES live_test.cpp log_test.cpp record_test.cpp torch_test.cpp
                     USES tutti_doctor Threads::Threads)
  target_compile_definitions(doctor_tests PRIVATE TUTTI_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endif()
