include(${STROBO_SYSTEM}/Targets.cmake)

# "processor.h" and the like are those of this processor, and "dialect.h" is this system's.
foreach(target strobo_platform strobo_platform_plain)
  get_target_property(is_alias ${target} ALIASED_TARGET)
  if(NOT is_alias)
    target_include_directories(${target} PUBLIC ${STROBO_PROCESSOR} ${STROBO_SYSTEM}/${STROBO_PROCESSOR}
                                                ${STROBO_SYSTEM}/${STROBO_FAMILY}
                                                $<$<BOOL:${STROBO_LIBC}>:${CMAKE_CURRENT_SOURCE_DIR}/linux/${STROBO_LIBC}>)
  endif()
endforeach()
