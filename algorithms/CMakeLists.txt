add_library(rondo_algorithms OBJECT kmeans/fingerprint.c)
target_include_directories(rondo_algorithms PUBLIC . include)
target_link_libraries(rondo_algorithms PUBLIC rondo_io)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
target_link_libraries(rondo_algorithms PRIVATE PkgConfig::XXHASH)

include(kmeans/results/sources.cmake)
