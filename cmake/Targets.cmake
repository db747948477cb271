# How each kind of target is built.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

function(strobo_warnings target)
  if(MINGW)  # GCC takes each read of Windows' thread block for one through a null pointer.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=min-pagesize=0>)
  endif()
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                                           $<$<BOOL:${STROBO_WERROR}>:-Werror>)
endfunction()

function(strobo_sanitize target)
  if(STROBO_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=${STROBO_SANITIZE} -fno-sanitize-recover=all)
    target_compile_definitions(${target} PRIVATE STROBO_SANITIZED)
    target_link_options(${target} PUBLIC -fsanitize=${STROBO_SANITIZE})
  endif()
  if(STROBO_FUZZ)
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link
                                             -fsanitize-ignorelist=${PROJECT_SOURCE_DIR}/cmake/fuzz_ignore.txt)
  endif()
endfunction()

# Strobo's own code, as opposed to the programs that its tests and benchmarks profile.
function(strobo_own_code target)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
  strobo_warnings(${target})
  strobo_sanitize(${target})
endfunction()

function(strobo_static_library folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINKS")
  add_library(strobo_${folder} STATIC ${arg_SOURCES})
  target_link_libraries(strobo_${folder} PUBLIC ${arg_LINKS})
  strobo_own_code(strobo_${folder})
endfunction()

# A cross build is made to be tested, and would spend most of its time on the code outside the profiled process.
option(STROBO_QUICK_BUILD "Leave the code outside the profiled process unoptimised" ${CMAKE_CROSSCOMPILING})
function(strobo_outside_process target)
  if(STROBO_QUICK_BUILD)
    target_compile_options(${target} PRIVATE -O0 -g0 $<$<AND:$<BOOL:${MINGW}>,$<CXX_COMPILER_ID:GNU>>:-Wa,-mbig-obj>)
  endif()
endfunction()

# For what goes into the installed libstrobo-profile as well as into the command.
function(strobo_for_shared_library target)
  if(STROBO_SYSTEM STREQUAL "linux")
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  endif()
endfunction()

# Most of the time for a file goes on the templates that all of its folder use, so several are compiled as one. Their
# private names must then differ. The lint preset takes each file alone, which finds missing includes.
option(STROBO_UNITY "Compile several files as one" ON)
function(strobo_compile_together target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${STROBO_UNITY}
                                             UNITY_BUILD_BATCH_SIZE ${strobo_batch_size})
  # GCC takes the included sources for headers.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()
if(STROBO_QUICK_BUILD)
  set(strobo_batch_size 0)
else()
  set(strobo_batch_size 16)
endif()

# strobo_library(FOLDER SOURCES ... [LINKS ...]) makes strobo_FOLDER, for code that runs outside the profiled process.
function(strobo_library folder)
  strobo_static_library(${ARGV})
  strobo_outside_process(strobo_${folder})
  if(NOT folder MATCHES "^(platform|symbols)")
    strobo_compile_together(strobo_${folder})
  endif()
endfunction()

# Code that runs in the profiled process needs no C++ runtime and exports nothing by accident.
function(strobo_in_process target)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
                                             VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(${target} PRIVATE -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-stack-protector
                                           -fasynchronous-unwind-tables -ffunction-sections
                                           -U_FORTIFY_SOURCE -U_GLIBCXX_ASSERTIONS)
  if(NOT PROJECT_IS_TOP_LEVEL)  # A program's debug build should not pay more for each sample.
    target_compile_options(${target} PRIVATE -O2)
  endif()
  if(APPLE)  # libc++'s headers would call its library where they cannot throw.
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-D_LIBCPP_VERBOSE_ABORT(...)=__builtin_trap()>")
  else()
    target_compile_options(${target} PRIVATE -fno-plt)
  endif()
  if(WIN32)
    target_compile_definitions(${target} PRIVATE STROBO_STATIC)
  else()
    # For Windows, GCC would then store variables that are all zeros in the file.
    target_compile_options(${target} PRIVATE -fdata-sections)
  endif()
endfunction()

# The same for a folder of the in-process half. It also makes strobo_FOLDER_plain, never sanitized, for the agent:
# a sanitizer's runtime cannot be loaded into a program that was built without it.
function(strobo_in_process_library folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINKS")
  strobo_static_library(${ARGV})
  strobo_in_process(strobo_${folder})
  if(NOT STROBO_SANITIZE AND NOT STROBO_FUZZ)
    add_library(strobo_${folder}_plain ALIAS strobo_${folder})
    return()
  endif()
  add_library(strobo_${folder}_plain STATIC ${arg_SOURCES})
  list(TRANSFORM arg_LINKS APPEND _plain)
  target_link_libraries(strobo_${folder}_plain PUBLIC ${arg_LINKS})
  target_include_directories(strobo_${folder}_plain PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
  strobo_in_process(strobo_${folder}_plain)
endfunction()

# Sources that are off the path of a sample or an annotation are made small, since every program carries them.
function(strobo_seldom_run)
  set_property(SOURCE ${ARGV} APPEND PROPERTY COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-Os>)
endfunction()
