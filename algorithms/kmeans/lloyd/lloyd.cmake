# Lloyd's algorithm and its kernels. They need no library but the engine, so they cross-build.
set(KERNEL_DIR ${CMAKE_CURRENT_LIST_DIR}/../kernels)
set(LLOYD_SOURCES assigner.c center_set.c dataset.c farthest.c frame.c lloyd.c means.c measure.c
  round.c row_order.c sum_grid.c)
list(TRANSFORM LLOYD_SOURCES PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
list(APPEND LLOYD_SOURCES ${KERNEL_DIR}/dispatch.c)

# Only these files get flags for an instruction set. Comparisons need not keep their traps, which
# lets loops with a minimum vectorize and changes no value. Packing scalar code into vectors only
# slows the lists.
set(KERNEL_FLAGS -Wno-psabi -fno-trapping-math -fno-tree-slp-vectorize)
macro(add_kernel name)
  list(APPEND LLOYD_SOURCES ${KERNEL_DIR}/isa/${name}.c)
  set(flags ${KERNEL_FLAGS} ${ARGN})
  set_source_files_properties(${KERNEL_DIR}/isa/${name}.c PROPERTIES COMPILE_OPTIONS "${flags}")
endmacro()

add_kernel(portable)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(AVX2_FLAGS -mavx2 -mfma -mbmi)
  add_kernel(avx2 ${AVX2_FLAGS})
  add_kernel(avx_vnni ${AVX2_FLAGS} -mavxvnni)
  add_kernel(avx512_vnni ${AVX2_FLAGS} -mavx512vnni -mavx512bw -mavx512dq -mavx512vl)
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  add_kernel(neon -march=armv8.2-a+dotprod $<$<C_COMPILER_ID:GNU>:-fno-schedule-insns>) # or tiles spill
endif()
