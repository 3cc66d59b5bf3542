# Loaded through CMAKE_PROJECT_MySQL_INCLUDE. It changes how MySQL is compiled
# and which parts are installed without editing MySQL's tree, so the stock
# baseline is built from the untouched release.

include("${CMAKE_CURRENT_LIST_DIR}/fast_compile.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/distribution.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/tuning.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/sanitizers.cmake")

# WITH_JEMALLOC puts the library after libc, whose malloc then wins.
function(power_link_allocator_first)
  if(WITH_JEMALLOC)
    target_link_options(mysqld PRIVATE
      "LINKER:--push-state,--no-as-needed,${MALLOC_LIBRARY},--pop-state")
  endif()
endfunction()

# When cross-compiling, MySQL expects a comp_err for the host on PATH. Build it
# like the other code generators, which CMake runs under the emulator.
function(power_add_message_compiler)
  if(CMAKE_CROSSCOMPILING)
    add_executable(comp_err utilities/comp_err.cc)
    target_link_libraries(comp_err mysys)
  endif()
endfunction()

# MySQL's targets exist only once its top-level CMakeLists.txt has been read.
cmake_language(DEFER CALL power_speed_up_compilation)
cmake_language(DEFER CALL power_tune)
cmake_language(DEFER CALL power_sanitize)
cmake_language(DEFER CALL power_link_allocator_first)
cmake_language(DEFER CALL power_add_message_compiler)
cmake_language(DEFER CALL power_add_distribution_targets)
