# Builds the library for x86-64 and musl. cross/musl.sh installs what this needs.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(CMAKE_C_COMPILER musl-gcc)
set(CMAKE_CXX_COMPILER musl-gcc)

# Debian's musl comes with neither the kernel's headers nor a C++ library. The library needs only the latter's headers,
# so it borrows those of GCC. The kernel's are linked to, to leave glibc's out of sight.
set(borrowed ${CMAKE_BINARY_DIR}/kernel-headers)
file(MAKE_DIRECTORY ${borrowed})
foreach(folder linux asm-generic x86_64-linux-gnu/asm)
  cmake_path(GET folder FILENAME name)
  file(CREATE_LINK /usr/include/${folder} ${borrowed}/${name} SYMBOLIC)
endforeach()
execute_process(COMMAND musl-gcc -dumpversion OUTPUT_VARIABLE version OUTPUT_STRIP_TRAILING_WHITESPACE)
set(CMAKE_CXX_FLAGS_INIT "-I/usr/include/c++/${version} -I/usr/include/x86_64-linux-gnu/c++/${version} \
-isystem ${borrowed} -include ${CMAKE_CURRENT_LIST_DIR}/musl.h")
# Unlike other compilers, musl-gcc leaves out the index of the unwind tables.
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT -Wl,--eh-frame-hdr)
endforeach()

set(CMAKE_CXX_FLAGS_RELWITHDEBINFO -O2 CACHE STRING "")
set(STROBO_FOLDERS_AS_ONE format unwind platform platform_library recorder library)
