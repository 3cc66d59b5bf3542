# What ./build.sh compiles and installs by default (power_everyday), and what
# ./test.sh adds to run MySQL's own suite (power_test_programs).

# MySQL's install rules expect every program to have been built. Make those for
# programs and libraries optional, so that a subset installs.
macro(install)
  if("${ARGV0}" STREQUAL "TARGETS")
    set(power_install_arguments ${ARGV})
    list(INSERT power_install_arguments 2 OPTIONAL)
    _install(${power_install_arguments})
  elseif("${ARGV0}" MATCHES "^(FILES|PROGRAMS)$")
    _install(${ARGV} OPTIONAL)
  else()
    _install(${ARGV})
  endif()
endmacro()

function(power_add_distribution_targets)
  add_custom_target(power_everyday)
  add_dependencies(power_everyday
    # Programs
    mysqld mysql mysqladmin mysqlbinlog mysqlcheck mysqldump mysqlimport
    mysqlshow mysqlslap mysql_config_editor mysql_secure_installation
    mysql_tzinfo_to_sql my_print_defaults innochecksum perror
    # Plugins
    auth_socket clone connection_control ddl_rewriter keyring_udf
    locking_service mysql_no_login rewriter semisync_replica semisync_source
    thread_pool
    # Components
    component_classic_hashing component_connection_control
    component_keyring_file component_log_filter_dragnet
    component_log_sink_json component_log_sink_syseventlog
    component_mysqlbackup component_query_attributes component_reference_cache
    component_validate_password)

  add_custom_target(power_test_programs)
  add_dependencies(power_test_programs
    mysqltest mysqltest_safe_process mysql_client_test ibd2sdi myisamchk
    myisampack mysql_migrate_keyring mysql_keyring_encryption_test
    # A test whose plugin is missing is skipped. These watch statements, so they
    # notice a shortcut that hides one.
    audit_null replication_observers_example rewrite_example udf_example)
endfunction()
