strobo_library(symbols
               SOURCES code_lists.cpp code_names.cpp demangle.cpp file_finder.cpp generated_code.cpp jumps.cpp
                       mach_file.cpp object_file.cpp pdb_identity.cpp pe_file.cpp symbol_store.cpp symbols.cpp
                       ${STROBO_FAMILY}/debuginfod.cpp ${STROBO_FAMILY}/mapped_file.cpp ${STROBO_FAMILY}/own_file.cpp
                       ${STROBO_SYSTEM}/own_image.cpp
               LINKS strobo_profile ${CMAKE_DL_LIBS})
if(STROBO_LLVM)
  target_sources(strobo_symbols PRIVATE compressed_sections.cpp dwarf.cpp eh_frame_ranges.cpp elf_file.cpp
                                        llvm_demanglers.cpp llvm_pdb.cpp pdb_names.cpp)
  target_link_libraries(strobo_symbols PRIVATE strobo_llvm strobo_libdeflate strobo_zstd)
else()
  target_sources(strobo_symbols PRIVATE without_llvm.cpp ${STROBO_FAMILY}/without_llvm.cpp)
  target_link_libraries(strobo_symbols PRIVATE $<$<PLATFORM_ID:Windows>:dbghelp>)
endif()
strobo_compile_together(strobo_symbols)
set_source_files_properties(linux/own_image.cpp windows/mapped_file.cpp windows/without_llvm.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
strobo_for_shared_library(strobo_symbols)
