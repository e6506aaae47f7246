# What `cmake --install` and `cpack` put where. Libraries go to lib on every system, and no
# installed file names the prefix, so the tree works wherever it is moved.

set(package ${PROJECT_BINARY_DIR}/package)

function(perfregion_install_pkg_config name)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${name}.pc.in ${package}/${name}.pc @ONLY)
  install(FILES ${package}/${name}.pc DESTINATION lib/pkgconfig)
endfunction()

install(TARGETS perfregion perfregion_static perfregion_allocations perfregion_marks DESTINATION lib)
if(TARGET perfregion_host_plugins)
  install(FILES ${PROJECT_BINARY_DIR}/lib/libperfregion-loader.so DESTINATION lib)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/perfregion DESTINATION lib)
else()
  install(TARGETS perfregion_loader DESTINATION lib)
endif()
install(FILES ${PROJECT_BINARY_DIR}/lib/perfregion.so DESTINATION lib)
install(FILES ${PROJECT_BINARY_DIR}/lib/perfregion/perfregion DESTINATION lib/perfregion)
foreach(name IN LISTS PERFREGION_SERVED)
  install(FILES ${PROJECT_BINARY_DIR}/lib/perfregion/${name}.so DESTINATION lib/perfregion)
endforeach()
install(DIRECTORY runtime/include/perfregion DESTINATION include)
perfregion_install_pkg_config(perfregion)

if(PERFREGION_TOOLS)
  install(TARGETS perfregion_command DESTINATION bin)
  install(TARGETS perfregion_profile DESTINATION lib)
  perfregion_install_pkg_config(perfregion-profile)
  set(script runtime/cli/options/shells/perfregion)
  install(FILES ${script}.bash DESTINATION share/bash-completion/completions RENAME perfregion)
  install(FILES ${script}.fish DESTINATION share/fish/vendor_completions.d)
  # Debian's zsh looks in the first under /usr, and every zsh in the second under /usr/local.
  foreach(folder IN ITEMS vendor-completions site-functions)
    install(FILES ${script}.zsh DESTINATION share/zsh/${folder} RENAME _perfregion)
  endforeach()
endif()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(${package}/perfregion-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES cmake/package/perfregion-config.cmake cmake/package/perfregion-targets.cmake
              ${package}/perfregion-config-version.cmake
        DESTINATION lib/cmake/perfregion)

# A page also answers to each other name in its NAME section.
function(perfregion_install_manual page)
  cmake_path(GET page FILENAME file)
  string(REGEX MATCH "[0-9]$" section ${file})
  install(FILES ${page} DESTINATION share/man/man${section})
  file(READ ${page} text)
  string(REGEX MATCH "\\.SH NAME\n([^\\]*)\\\\-" ignored "${text}")
  string(REGEX MATCHALL "[a-zA-Z_]+" names "${CMAKE_MATCH_1}")
  foreach(name IN LISTS names)
    if(NOT file MATCHES "^${name}[.-]")
      file(CONFIGURE OUTPUT ${package}/${name}.${section} CONTENT ".so man${section}/${file}\n")
      install(FILES ${package}/${name}.${section} DESTINATION share/man/man${section})
    endif()
  endforeach()
endfunction()

file(GLOB pages CONFIGURE_DEPENDS docs/man/*.[1-9])
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
foreach(page IN LISTS pages)
  perfregion_install_manual(${page})
endforeach()
install(FILES LICENSE DESTINATION share/doc/perfregion RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "The perfregion maintainers")
set(CPACK_PACKAGE_DESCRIPTION
    "A plugin for GCC and Clang that turns marked functions and statements into
regions, a runtime that switches perf on inside them only, and a command
that counts, traces, samples and compares them.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# CPack's own list would warn of each plugin, which has no soname since nothing links to it.
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/package/shlibs)
file(WRITE ${CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA} "")
foreach(library IN ITEMS perfregion perfregion_profile)
  if(TARGET ${library})
    get_target_property(soversion ${library} SOVERSION)
    string(REPLACE _ - name lib${library})
    file(APPEND ${CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA}
         "${name} ${soversion} perfregion (>= ${PROJECT_VERSION})\n")
  endif()
endforeach()
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "linux-perf | linux-tools-generic, libpfm4")
list(JOIN PERFREGION_SERVED ", " CPACK_DEBIAN_PACKAGE_ENHANCES)
include(CPack)
