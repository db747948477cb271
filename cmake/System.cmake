# Names the folders that hold the code for this system and this processor.

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  set(STROBO_SYSTEM linux)
elseif(CMAKE_SYSTEM_NAME STREQUAL "Windows")
  set(STROBO_SYSTEM windows)
elseif(CMAKE_SYSTEM_NAME STREQUAL "Darwin")
  set(STROBO_SYSTEM macos)
else()
  message(FATAL_ERROR "Strobo is for Linux, Windows and macOS, not for ${CMAKE_SYSTEM_NAME}.")
endif()

if(WIN32)
  set(STROBO_FAMILY windows)
else()
  set(STROBO_FAMILY posix)
endif()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  set(STROBO_PROCESSOR x86_64)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$" AND NOT WIN32)
  set(STROBO_PROCESSOR arm64)
else()
  message(FATAL_ERROR "Strobo does not run on ${CMAKE_SYSTEM_NAME} on ${CMAKE_SYSTEM_PROCESSOR}.")
endif()

if(NOT STROBO_SYSTEM STREQUAL "linux")
  add_compile_definitions(STROBO_SUSPENDS_THREADS)
endif()
