add_test(NAME runtime.VllmsSixteenFunctionsWork
         COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/vllm_test.py $<TARGET_FILE:tutti>)
