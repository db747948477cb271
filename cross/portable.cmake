# Builds for x86-64 and glibc 2.28, with conda-forge's GCC. The command then needs no other library than glibc.
# packaging/package.sh installs what this needs.
cmake_path(SET tools NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../build-tools)
set(CMAKE_C_COMPILER ${tools}/portable/bin/x86_64-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${tools}/portable/bin/x86_64-conda-linux-gnu-g++)
set(STROBO_SYSROOT ${tools}/portable/x86_64-conda-linux-gnu/sysroot)
set(STROBO_HOST_HEADERS ${tools}/linux-64/include CACHE PATH "")

# Strobo uses newer system calls where the kernel has them, so it needs their numbers.
set(borrowed ${CMAKE_BINARY_DIR}/kernel-headers)
file(MAKE_DIRECTORY ${borrowed}/bits)
foreach(folder linux asm-generic x86_64-linux-gnu/asm x86_64-linux-gnu/bits/syscall.h)
  string(REPLACE x86_64-linux-gnu/ "" name ${folder})
  file(CREATE_LINK /usr/include/${folder} ${borrowed}/${name} SYMBOLIC)
endforeach()
foreach(language C CXX)
  set(CMAKE_${language}_FLAGS_INIT "-isystem ${borrowed} -pthread")
  set(CMAKE_${language}_FLAGS_RELWITHDEBINFO -O2 CACHE STRING "")
endforeach()

# Recordings tell modules apart by their build ids, which this compiler leaves out.
set(CMAKE_EXE_LINKER_FLAGS_INIT "-Wl,--build-id -static-libstdc++ -static-libgcc")
set(CMAKE_SHARED_LINKER_FLAGS_INIT -Wl,--build-id)
set(CMAKE_MODULE_LINKER_FLAGS_INIT -Wl,--build-id)

set(CMAKE_FIND_ROOT_PATH ${tools}/portable ${STROBO_SYSROOT})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(ZLIB_USE_STATIC_LIBS ON)
set(ZSTD_LIBRARY ${tools}/portable/lib/libzstd.a CACHE FILEPATH "")
set(LIBDEFLATE_LIBRARY /usr/lib/x86_64-linux-gnu/libdeflate.a CACHE FILEPATH "") # conda-forge has no static one.
set(LUA_INCLUDE_DIR ${tools}/portable/include CACHE PATH "")
set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "")
