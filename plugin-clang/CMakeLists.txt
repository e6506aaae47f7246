# The plugin for each Clang.

function(perfregion_find_clang_headers driver major)
  perfregion_ask(resources ${driver} -print-resource-dir)
  perfregion_driver_prefix(prefix ${driver})
  foreach(guess IN ITEMS "${resources}/../../../include" "${prefix}include")
    cmake_path(SET directory NORMALIZE "${guess}")
    set(version_file ${directory}/clang/Basic/Version.inc)
    if(EXISTS ${version_file} AND EXISTS ${directory}/llvm/IR/PassManager.h)
      file(STRINGS ${version_file} same_version REGEX "CLANG_VERSION_MAJOR ${major}$")
      if(same_version)
        # NDEBUG changes the layout of some classes, and released compilers have it.
        # Symbols stay visible: llvm::Any tells types apart by addresses shared with libLLVM.
        set(flags -DNDEBUG)
        if(NOT directory STREQUAL "/usr/include")
          list(APPEND flags -isystem ${directory})
        endif()
        set(flags ${flags} PARENT_SCOPE)
        return()
      endif()
    endif()
  endforeach()
  set(missing "needs the packages libclang-${major}-dev and llvm-${major}-dev" PARENT_SCOPE)
endfunction()

perfregion_add_plugins(clang 14 perfregion_find_clang_headers)
