# Gives strobo::shared and strobo::static, and where the package has them strobo::profile and strobo::symbols.
include(${CMAKE_CURRENT_LIST_DIR}/strobo-targets.cmake)

# It is written in C++, but needs no C++ runtime.
get_target_property(_strobo_configurations strobo::static IMPORTED_CONFIGURATIONS)
foreach(_strobo_configuration IN LISTS _strobo_configurations)
  set_target_properties(strobo::static PROPERTIES IMPORTED_LINK_INTERFACE_LANGUAGES_${_strobo_configuration} C)
  if(MSVC)
    set_target_properties(strobo::shared PROPERTIES IMPORTED_IMPLIB_${_strobo_configuration}
                                                    ${CMAKE_CURRENT_LIST_DIR}/../../strobo.lib)
  endif()
endforeach()

if(TARGET strobo::profile AND NOT TARGET strobo::symbols)
  add_library(strobo::symbols INTERFACE IMPORTED)
  target_link_libraries(strobo::symbols INTERFACE strobo::profile)
endif()
