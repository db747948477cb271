# Builds for Windows x64 with MinGW, and runs the results under Wine. cross/windows.sh installs what this needs.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-posix)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)
set(CMAKE_AR llvm-ar-19) # GNU ar is as slow as GNU ld over many sections.
set(CMAKE_RANLIB llvm-ranlib-19)
set(CMAKE_CXX_LINKER_LAUNCHER ${CMAKE_CURRENT_LIST_DIR}/windows_link.sh)
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT -static)
endforeach()

cmake_path(SET tools NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../build-tools)
set(CMAKE_FIND_ROOT_PATH ${tools}/win-64/Library /usr/x86_64-w64-mingw32)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(STROBO_HOST_HEADERS ${tools}/linux-64/include CACHE PATH "")

set(STROBO_FOLDERS_AS_ONE format unwind platform recorder library platform_host)

set(CMAKE_CROSSCOMPILING_EMULATOR ${CMAKE_CURRENT_LIST_DIR}/wine.sh ${CMAKE_BINARY_DIR})
