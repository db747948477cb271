# The parts of macOS's back end that call nothing of Apple's. `./dev cross macos` runs their tests.
set(sources insertion.cpp macho.cpp protection.cpp system_calls.cpp)
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/src/platform/macos/)
add_library(macos_readers STATIC ${sources})
add_executable(macos_ask ask.cpp)
foreach(target macos_readers macos_ask)
  strobo_own_code(${target})
  target_compile_options(${target} PRIVATE -O0)
endforeach()
target_include_directories(macos_ask PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(macos_ask PRIVATE macos_readers)

strobo_fuzzer(macho_program SOURCES macho_program_fuzzer.cpp LINKS macos_readers)
