string(REPLACE x86_64 x86 processor ${STROBO_PROCESSOR})

strobo_in_process_library(unwind SOURCES
  cfi.cpp cfi_rule.cpp compact_tables.cpp dwarf_expression.cpp eh_frame.cpp frame_store.cpp generated_rules.cpp
  pe_tables.cpp rule_finder.cpp walker.cpp x86_function.cpp x86_idioms.cpp x86_instruction.cpp x86_tracer.cpp)
strobo_seldom_run(dwarf_expression.cpp)

target_compile_definitions(strobo_unwind PUBLIC STROBO_UNWIND_PROCESSOR=${processor})
if(STROBO_SANITIZE OR STROBO_FUZZ)
  target_compile_definitions(strobo_unwind_plain PUBLIC STROBO_UNWIND_PROCESSOR=${processor})
endif()
