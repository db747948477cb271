string(REPLACE x86_64 x86 processor ${STROBO_PROCESSOR})

# Readers of one processor's code or one system's tables, which build on any host.
set(x86_readers x86_function.cpp x86_idioms.cpp x86_instruction.cpp x86_tracer.cpp)
set(arm64_readers arm64_function.cpp arm64_idioms.cpp arm64_instruction.cpp arm64_tracer.cpp)
set(macos_readers compact_encoding.cpp compact_index.cpp compact_tables.cpp macos_frames.cpp)
if(processor STREQUAL x86)
  set(windows_readers pe_tables.cpp pe_unwind_info.cpp)
endif()

set(x86_rules x86_cfi_rule.cpp x86_entries.cpp x86_generated_rules.cpp x86_rules.cpp)
set(arm64_rules arm64_cfi_rule.cpp arm64_rules.cpp arm64_signature.cpp)

set(own_readers ${${processor}_readers} ${${STROBO_SYSTEM}_readers})
strobo_in_process_library(unwind SOURCES
  cfi.cpp dwarf_expression.cpp eh_frame.cpp frame_store.cpp rule_finder.cpp walker.cpp
  ${${processor}_rules} ${own_readers})
strobo_seldom_run(dwarf_expression.cpp)
set_source_files_properties(x86_rules.cpp PROPERTIES COMPILE_DEFINITIONS STROBO_UNWIND_MUSL=$<STREQUAL:${STROBO_LIBC},musl>)

target_compile_definitions(strobo_unwind PUBLIC STROBO_UNWIND_PROCESSOR=${processor})
if(STROBO_SANITIZE OR STROBO_FUZZ)
  target_compile_definitions(strobo_unwind_plain PUBLIC STROBO_UNWIND_PROCESSOR=${processor})
endif()

# The readers that this build's product does not need, for the tests.
if(STROBO_TESTS)
  set(other_readers ${x86_readers} ${arm64_readers} ${windows_readers} ${macos_readers})
  list(REMOVE_ITEM other_readers ${own_readers})
  strobo_library(unwind_others SOURCES ${other_readers} LINKS strobo_unwind)
  strobo_in_process(strobo_unwind_others)
  set_target_properties(strobo_unwind_others PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
