find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

set(inputs $<TARGET_OBJECTS:strobo_agent_objects>)
# An inline function is taken from the first file that has it, so those that are all marked come first.
foreach(folder recorder unwind platform format library platform_library)
  list(APPEND inputs $<TARGET_FILE:strobo_${folder}_plain>)
endforeach()
add_test(NAME agent.signal_safety COMMAND ${Python3_EXECUTABLE} -m unittest tests.agent.signal_safety_test
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(agent.signal_safety PROPERTIES LABELS agent ENVIRONMENT
  "AGENT=$<TARGET_FILE:strobo_agent>;AGENT_INPUTS=$<JOIN:${inputs},|>;CXX=${CMAKE_CXX_COMPILER};BINUTILS=${STROBO_BINUTILS};PROCESSOR=${STROBO_PROCESSOR}")
