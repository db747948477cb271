# PE and Mach-O files for the tests to load by themselves. The tests of one that cannot be built are skipped.
set(llvm /usr/lib/llvm-19/bin)
find_program(STROBO_CLANG NAMES clang-19 clang)
find_program(STROBO_LLD_LINK NAMES lld-link PATHS ${llvm})
find_program(STROBO_LD64 NAMES ld64.lld PATHS ${llvm})
find_program(STROBO_LLVM_OBJDUMP NAMES llvm-objdump-19 llvm-objdump PATHS ${llvm})

set(images)

function(image file target assembly)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "" "OPTIONS;LINK")
  set(here ${CMAKE_CURRENT_SOURCE_DIR})
  set(compile ${STROBO_CLANG} --target=${target} -c)
  add_custom_command(OUTPUT ${file} DEPENDS program.c ${assembly}
                     COMMAND ${compile} -ffreestanding -fno-stack-protector -funwind-tables ${arg_OPTIONS}
                             ${here}/program.c -o ${file}.c.o
                     COMMAND ${compile} ${here}/${assembly} -o ${file}.s.o
                     COMMAND ${arg_LINK} ${file}.c.o ${file}.s.o)
  set(images ${images} ${file} PARENT_SCOPE)
endfunction()

macro(pe_image name)
  image(${name}.dll x86_64-pc-windows-msvc pe.s OPTIONS ${ARGN}
        LINK ${STROBO_LLD_LINK} -dll -noentry -nodefaultlib -export:run -out:${name}.dll)
endmacro()

macro(macho_image processor build)
  set(name ${processor}_${build})
  image(${name}.macho ${processor}-apple-macos13 ${processor}_macho.s OPTIONS ${ARGN}
        LINK ${STROBO_LD64} -arch ${processor} -platform_version macos 13.0 13.0 -e _run -U _imported -fixup_chains
             -o ${name}.macho)
  add_custom_command(OUTPUT ${name}.txt DEPENDS ${name}.macho
                     COMMAND ${STROBO_LLVM_OBJDUMP} --unwind-info ${name}.macho > ${name}.txt)
  list(APPEND images ${name}.txt)
endmacro()

if(STROBO_CLANG AND STROBO_LLD_LINK AND STROBO_PROCESSOR STREQUAL x86_64)
  pe_image(clang_o0 -O0)
  pe_image(clang_o2 -O2)
endif()
if(STROBO_CLANG AND STROBO_LD64 AND STROBO_LLVM_OBJDUMP AND NOT WIN32)
  foreach(processor x86_64 arm64)
    macho_image(${processor} o0 -O0)
    macho_image(${processor} o2 -O2)
    macho_image(${processor} frameless -O2 -fomit-frame-pointer)
  endforeach()
endif()
add_custom_target(unwind_images DEPENDS ${images})
