# Profile-guided and link-time optimisation of the parts that run for every
# statement. The rest is compiled alike with and without, so that a tuned and a
# --dev build share it in the compiler cache.
#
#   POWER_TRAINING=ON   count how often each branch is taken
#   POWER_PROFILE=FILE  optimise by those counts

set(POWER_HOT_SERVER_TARGETS sql_main innobase perfschema binlog rpl temptable)
# The clients link these too, and should not each repeat the optimisation.
set(POWER_HOT_SHARED_TARGETS mysys_objlib mytime_objlib strings_objlib vio_objlib)

# The profile names a static function by its file, and must not name this
# machine's folders.
set(POWER_PORTABLE_NAMES "SHELL:-mllvm -static-func-full-module-prefix=false")

if(POWER_TRAINING)
  add_link_options(-fprofile-generate)
endif()

function(power_tune)
  foreach(target IN LISTS POWER_HOT_SERVER_TARGETS POWER_HOT_SHARED_TARGETS)
    if(POWER_TRAINING)
      # The default leaves too few counters for the targets of virtual calls.
      target_compile_options(${target} PRIVATE ${POWER_PORTABLE_NAMES}
        -fprofile-generate "SHELL:-mllvm -vp-counters-per-site=4")
    elseif(POWER_PROFILE)
      target_compile_options(${target} PRIVATE ${POWER_PORTABLE_NAMES}
        "-fprofile-use=${POWER_PROFILE}" -flto=thin)
      if(target IN_LIST POWER_HOT_SHARED_TARGETS)
        target_compile_options(${target} PRIVATE -ffat-lto-objects)
      endif()
    endif()
  endforeach()
  if(POWER_PROFILE)
    # Its callers pass it a buffer, to reserve stack for later recursions that
    # make no check. Inlining it would remove those buffers.
    set_source_files_properties(sql/check_stack.cc TARGET_DIRECTORY sql_main
      PROPERTIES COMPILE_OPTIONS -fno-lto SKIP_PRECOMPILE_HEADERS ON)
    target_link_options(mysqld PRIVATE -flto=thin -ffat-lto-objects
      "LINKER:--thinlto-cache-dir=${CMAKE_BINARY_DIR}/thinlto-cache"
      "LINKER:--thinlto-cache-policy=cache_size_bytes=1g"
      "LINKER:-z,keep-text-section-prefix")
  endif()
endfunction()
