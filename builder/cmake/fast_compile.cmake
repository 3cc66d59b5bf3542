# Precompiled headers and batched sources. Parsing the same headers again for
# each file is most of a stock build's time; neither device changes the
# optimisation level.

set(POWER_PRECOMPILED_DIR "${CMAKE_CURRENT_LIST_DIR}/precompiled")
set(POWER_READS_UNGUARDED_HEADER sql/engine_combination_tracker.cc)

if(POWER_FAST_COMPILE)
  # The analyses behind MySQL's warning options take time, and ./test.sh checks
  # our own lines.
  add_compile_options(-w)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    # Without a timestamp in it, ccache can reuse a precompiled header.
    add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
  endif()
endif()

# A file that defines a macro ahead of an #include may be configuring that
# header, which then must not have been read already.
function(power_configures_its_headers file result)
  set(${result} TRUE PARENT_SCOPE)
  if(EXISTS "${file}" AND NOT file MATCHES "^${CMAKE_BINARY_DIR}/")
    file(STRINGS "${file}" directives REGEX "^# *(define|undef|include)")
    if(NOT directives MATCHES "# *(define|undef).*# *include")
      set(${result} FALSE PARENT_SCOPE)
    endif()
  endif()
endfunction()

# power_precompile(HEADER TARGET... [BATCH REGEX] [UNBATCHED REGEX])
# Sources that match BATCH are compiled several at a time. UNBATCHED names those
# among them whose file-local names clash.
function(power_precompile header)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "BATCH;UNBATCHED" "")
  foreach(target IN LISTS ARG_UNPARSED_ARGUMENTS)
    if(NOT TARGET ${target})
      continue()
    endif()
    target_precompile_headers(${target} PRIVATE
      "$<$<COMPILE_LANGUAGE:CXX>:${POWER_PRECOMPILED_DIR}/${header}>")
    if(ARG_BATCH)
      set_target_properties(${target} PROPERTIES
        UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
    endif()

    get_target_property(directory ${target} SOURCE_DIR)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.(c|cc|cpp)$")
    foreach(source IN LISTS sources)
      get_filename_component(file "${source}" ABSOLUTE BASE_DIR "${directory}")
      file(RELATIVE_PATH name "${CMAKE_SOURCE_DIR}" "${file}")
      get_source_file_property(own_flags "${file}"
        TARGET_DIRECTORY ${target} COMPILE_FLAGS)
      power_configures_its_headers("${file}" alone)
      if(alone OR own_flags MATCHES "(^| )-[fmOD]"
          OR name IN_LIST POWER_READS_UNGUARDED_HEADER)
        set_source_files_properties("${file}" TARGET_DIRECTORY ${target}
          PROPERTIES SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
      elseif(NOT name MATCHES "${ARG_BATCH}"
          OR (ARG_UNBATCHED AND name MATCHES "${ARG_UNBATCHED}"))
        set_source_files_properties("${file}" TARGET_DIRECTORY ${target}
          PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
      endif()
    endforeach()
  endforeach()
endfunction()

function(power_speed_up_compilation)
  if(NOT POWER_FAST_COMPILE)
    return()
  endif()
  power_precompile(server.h sql_main binlog rpl rpl_source rpl_replica
    mysql_server_component_services)
  power_precompile(dictionary.h sql_dd
    BATCH "^sql/dd/impl/(tables|system_views|raw)/"
    UNBATCHED "_extensions")
  power_precompile(perfschema.h perfschema
    BATCH "^storage/perfschema/table_"
    UNBATCHED "table_(keyring|replication_group_member)")
  power_precompile(innodb.h innobase)
  power_precompile(geometry.h sql_gis)
  power_precompile(standard.h mysys_objlib mysql_binlog_event
    mysql_binlog_event_standalone clientlib_objlib)
endfunction()
