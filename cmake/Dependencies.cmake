# Finds the libraries of the code that runs outside the profiled process.

if(WIN32 OR CMAKE_CROSSCOMPILING)
  set(llvm_is_usual OFF)
else()
  set(llvm_is_usual ON)
endif()
option(STROBO_LLVM "Name addresses with LLVM 19" ${llvm_is_usual})
set(STROBO_HOST_HEADERS "" CACHE PATH "In a cross build, a folder with header-only libraries, besides /usr/include")

find_package(Threads REQUIRED GLOBAL)
find_package(ZLIB REQUIRED GLOBAL)

find_path(ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_library(ZSTD_LIBRARY NAMES zstd zstd_static REQUIRED)
add_library(strobo_zstd INTERFACE)
target_include_directories(strobo_zstd SYSTEM INTERFACE ${ZSTD_INCLUDE_DIR})
target_link_libraries(strobo_zstd INTERFACE ${ZSTD_LIBRARY})

# strobo_headers(NAME HEADER) makes strobo_NAME for a header-only library. A cross build borrows the host's copy through
# a link, since the rest of /usr/include would hide the other system's headers.
function(strobo_headers name header)
  string(TOUPPER ${name}_INCLUDE_DIR found)
  if(CMAKE_CROSSCOMPILING)
    find_path(${found} ${header} PATHS ${STROBO_HOST_HEADERS} /usr/include NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH REQUIRED)
    set(folder ${PROJECT_BINARY_DIR}/headers)
    string(REGEX REPLACE "/.*" "" top ${header})
    file(MAKE_DIRECTORY ${folder})
    file(CREATE_LINK ${${found}}/${top} ${folder}/${top} SYMBOLIC)
  else()
    find_path(${found} ${header} REQUIRED)
    set(folder ${${found}})
  endif()
  add_library(strobo_${name} INTERFACE)
  target_include_directories(strobo_${name} SYSTEM INTERFACE ${folder})
endfunction()

strobo_headers(cli11 CLI/CLI.hpp)
strobo_headers(protozero protozero/pbf_writer.hpp)
strobo_headers(rapidjson rapidjson/writer.h)

if(CMAKE_CROSSCOMPILING)
  strobo_headers(fmt fmt/core.h)
  add_library(strobo_fmt_code STATIC ${CMAKE_CURRENT_LIST_DIR}/fmt_code.cpp)
  target_include_directories(strobo_fmt_code SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/headers)
  target_compile_options(strobo_fmt_code PRIVATE -O0 -g0)
  target_link_libraries(strobo_fmt INTERFACE strobo_fmt_code)
else()
  find_package(fmt REQUIRED GLOBAL)
  add_library(strobo_fmt ALIAS fmt::fmt)
endif()

# Debian's cpp-httplib is compiled, and only pkg-config knows with which options. The others' is one header.
if(NOT CMAKE_CROSSCOMPILING)
  find_package(PkgConfig QUIET)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(httplib QUIET IMPORTED_TARGET GLOBAL cpp-httplib)
  endif()
endif()
if(httplib_FOUND)
  add_library(strobo_httplib ALIAS PkgConfig::httplib)
else()
  strobo_headers(httplib httplib.h)
  target_link_libraries(strobo_httplib INTERFACE $<$<PLATFORM_ID:Windows>:ws2_32>)
endif()

if(STROBO_LLVM)
  find_program(LLVM_CONFIG NAMES llvm-config-19 llvm-config HINTS /opt/homebrew/opt/llvm@19/bin /usr/local/opt/llvm@19/bin)
  if(NOT LLVM_CONFIG)
    message(FATAL_ERROR "Strobo names addresses with LLVM 19. Install it, set LLVM_CONFIG, or set STROBO_LLVM=OFF.")
  endif()
  function(ask_llvm_config variable)
    execute_process(COMMAND ${LLVM_CONFIG} ${ARGN} OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE
                    COMMAND_ERROR_IS_FATAL ANY)
    string(REPLACE "\\" "/" answer "${answer}")
    set(${variable} "${answer}" PARENT_SCOPE)
  endfunction()

  ask_llvm_config(llvm_version --version)
  if(NOT llvm_version MATCHES "^19\\.")
    message(FATAL_ERROR "Strobo needs LLVM 19, but ${LLVM_CONFIG} is ${llvm_version}. Set LLVM_CONFIG.")
  endif()
  ask_llvm_config(llvm_headers --includedir)
  # The shared library is over 100 MB, and loading it would slow every start of strobo.
  ask_llvm_config(llvm_libraries --link-static --libfiles debuginfodwarf debuginfopdb demangle)
  separate_arguments(llvm_libraries UNIX_COMMAND "${llvm_libraries}")
  add_library(strobo_llvm INTERFACE)
  target_include_directories(strobo_llvm SYSTEM INTERFACE ${llvm_headers})
  # As files and not as targets, which CMake would move ahead of LLVM's.
  target_link_libraries(strobo_llvm INTERFACE ${llvm_libraries} ${ZLIB_LIBRARIES} ${ZSTD_LIBRARY} Threads::Threads
                                              ${CMAKE_DL_LIBS} "$<$<PLATFORM_ID:Windows>:ntdll;psapi;ws2_32>")
  target_link_options(strobo_llvm INTERFACE $<$<PLATFORM_ID:Linux>:LINKER:--gc-sections>
                                            $<$<PLATFORM_ID:Darwin>:LINKER:-dead_strip>)
endif()
