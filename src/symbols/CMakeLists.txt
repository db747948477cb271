find_program(LLVM_CONFIG NAMES llvm-config-19 llvm-config REQUIRED)
function(ask_llvm_config variable)
  execute_process(COMMAND ${LLVM_CONFIG} ${ARGN} OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE
                  COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} "${answer}" PARENT_SCOPE)
endfunction()

ask_llvm_config(llvm_version --version)
if(NOT llvm_version MATCHES "^19\\.")
  message(FATAL_ERROR "Strobo needs LLVM 19, but ${LLVM_CONFIG} is ${llvm_version}. Set LLVM_CONFIG.")
endif()
ask_llvm_config(llvm_headers --includedir)
# The shared library is over 100 MB, and loading it would slow every start of strobo.
ask_llvm_config(llvm_libraries --link-static --libfiles debuginfodwarf demangle)
separate_arguments(llvm_libraries UNIX_COMMAND "${llvm_libraries}")
find_package(Threads REQUIRED GLOBAL)

strobo_library(symbols
               SOURCES code_lists.cpp code_names.cpp debug_info.cpp debuginfod.cpp demangle.cpp elf_file.cpp
                       file_finder.cpp generated_code.cpp linux/own_file.cpp linux/own_vdso.cpp symbols.cpp
               LINKS strobo_profile)
target_include_directories(strobo_symbols SYSTEM PRIVATE ${llvm_headers})
target_link_libraries(strobo_symbols PRIVATE ${llvm_libraries} ZLIB::ZLIB zstd::libzstd_shared Threads::Threads
                                             ${CMAKE_DL_LIBS})
target_link_options(strobo_symbols INTERFACE LINKER:--gc-sections)
