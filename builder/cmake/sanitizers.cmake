# ASan and UBSan more than double the time that a file takes to compile, so they
# instrument only the parts of the server that the series changes.

if(WITH_ASAN AND WITH_UBSAN)
  add_compile_options(-fno-sanitize=address,undefined)
endif()

function(power_sanitize)
  if(WITH_ASAN AND WITH_UBSAN)
    foreach(target IN LISTS POWER_HOT_SERVER_TARGETS POWER_HOT_SHARED_TARGETS
        ITEMS rpl_replica)
      target_compile_options(${target} PRIVATE -fsanitize=address,undefined)
    endforeach()
    # Optimising the GIS code is a fifth of a build, and our tests barely use it.
    target_compile_options(sql_gis PRIVATE -O0)
  endif()
endfunction()
