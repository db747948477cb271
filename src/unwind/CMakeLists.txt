strobo_in_process_library(unwind SOURCES
  cfi.cpp cfi_rule.cpp dwarf_expression.cpp eh_frame.cpp frame_store.cpp generated_rules.cpp rule_finder.cpp walker.cpp
  x86_function.cpp x86_idioms.cpp x86_instruction.cpp x86_tracer.cpp)
strobo_seldom_run(dwarf_expression.cpp)
