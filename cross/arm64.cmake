# Builds for Linux on arm64, and runs the results under qemu-user. cross/arm64.sh installs what this needs.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(STROBO_BINUTILS aarch64-linux-gnu-)
set(CMAKE_C_COMPILER ${STROBO_BINUTILS}gcc)
set(CMAKE_CXX_COMPILER ${STROBO_BINUTILS}g++)
set(sysroot /usr/aarch64-linux-gnu)
foreach(language C CXX)
  set(CMAKE_${language}_FLAGS_INIT "-mbranch-protection=standard -Wno-psabi")
endforeach()
# A recording then has the C library under the path at which this machine has it too.
set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,-rpath,${sysroot}/lib)

cmake_path(SET tools NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../build-tools)
set(CMAKE_FIND_ROOT_PATH ${tools}/linux-aarch64 ${sysroot})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(STROBO_HOST_HEADERS ${tools}/linux-64/include CACHE PATH "")

set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -cpu max,pauth-impdef=on -L ${sysroot})

# The test of signal safety tells the other folders' files apart.
set(CMAKE_CXX_FLAGS_RELWITHDEBINFO -O2 CACHE STRING "")
set(STROBO_FOLDERS_AS_ONE library platform_host)
