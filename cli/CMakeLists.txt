pkg_check_modules(POPT REQUIRED IMPORTED_TARGET popt)

add_executable(kmeans
  assign_command.c cluster_table.c fit_arguments.c fit_command.c input_notes.c k_list.c kmeans.c
  options.c progress.c signals.c sweep_table.c terminal.c)
target_link_libraries(kmeans PRIVATE rondo PkgConfig::POPT m)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(kmeans PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
install(TARGETS kmeans)
