strobo_library(symbols SOURCES code_lists.cpp generated_code.cpp ${STROBO_FAMILY}/own_file.cpp LINKS strobo_profile)
if(STROBO_LLVM)
  target_sources(strobo_symbols PRIVATE code_names.cpp debug_info.cpp debuginfod.cpp demangle.cpp elf_file.cpp
                                        file_finder.cpp linux/own_vdso.cpp symbols.cpp)
  target_link_libraries(strobo_symbols PRIVATE strobo_llvm)
else()
  target_sources(strobo_symbols PRIVATE without_llvm.cpp)
endif()
