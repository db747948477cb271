# Builds for macOS with zig, which brings Apple's headers. Nothing can run the results here. macos-arm64.cmake and
# macos-x86_64.cmake include this, and cross/macos.sh installs what it needs.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_VERSION 22) # macOS 13.
cmake_path(SET tools NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../build-tools)

# CMake wants one program for each tool.
function(strobo_zig_tool variable name)
  set(script ${tools}/zig-tools/${zig_target}-${name})
  list(JOIN ARGN " " words)
  file(CONFIGURE OUTPUT ${script} @ONLY CONTENT [[#!/bin/sh
export ZIG_GLOBAL_CACHE_DIR='@tools@/zig-cache' ZIG_LOCAL_CACHE_DIR='@tools@/zig-cache'
exec '@tools@/zig/bin/zig' @words@ "$@"
]])
  file(CHMOD ${script} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  set(${variable} ${script} CACHE FILEPATH "")
endfunction()
# Without optimisation, zig would add a sanitizer.
strobo_zig_tool(CMAKE_C_COMPILER cc cc -target ${zig_target}-macos.13.0 -fno-sanitize=undefined)
strobo_zig_tool(CMAKE_CXX_COMPILER c++ c++ -target ${zig_target}-macos.13.0 -fno-sanitize=undefined)
strobo_zig_tool(CMAKE_AR ar ar)
strobo_zig_tool(CMAKE_RANLIB ranlib ranlib)
set(CMAKE_USER_MAKE_RULES_OVERRIDE ${CMAKE_CURRENT_LIST_DIR}/macos-rules.cmake)
set(CMAKE_INSTALL_NAME_TOOL llvm-install-name-tool-19 CACHE FILEPATH "")

# To link a C++ program, zig first builds libc++, which takes two minutes for each processor.
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)

set(CMAKE_FIND_ROOT_PATH ${tools}/${conda_platform})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(STROBO_HOST_HEADERS ${tools}/linux-64/include CACHE PATH "")

foreach(language C CXX)
  set(CMAKE_${language}_FLAGS_RELWITHDEBINFO "-O0 -g0" CACHE STRING "")
endforeach()
set(STROBO_FOLDERS_AS_ONE format unwind platform platform_host recorder library)
