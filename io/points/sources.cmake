find_package(ZLIB REQUIRED)

target_sources(rondo_io PRIVATE
  points/buffer.c points/collection.c points/formats.c points/input.c points/npy.c
  points/npy_header.c points/paths.c points/read.c points/selection.c)
target_link_libraries(rondo_io PUBLIC ZLIB::ZLIB)
