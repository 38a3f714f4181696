find_package(Python REQUIRED COMPONENTS Interpreter Development.SABIModule)

set(headers ${PROJECT_SOURCE_DIR}/engine/include/popword.h
            ${PROJECT_SOURCE_DIR}/engine/include/popword_spot.h
            ${PROJECT_SOURCE_DIR}/engine/include/popword_mic.h
            ${PROJECT_SOURCE_DIR}/engine/host/popword_host.h)
add_custom_command(
  OUTPUT _native.c
  COMMAND Python::Interpreter ${CMAKE_CURRENT_LIST_DIR}/emit_binding.py _native.c ${headers}
  DEPENDS ${CMAKE_CURRENT_LIST_DIR}/emit_binding.py ${headers})
python_add_library(_native MODULE USE_SABI 3.11 WITH_SOABI ${PROJECT_BINARY_DIR}/_native.c)
target_link_libraries(_native PRIVATE popword_host)

# The kernels are written in GCC's vectors, which MSVC lacks, and MinGW's GCC misaligns them on the
# stack. Zig is here anyway, and its objects link with either.
if(WIN32 AND CMAKE_SIZEOF_VOID_P EQUAL 8 AND CMAKE_SYSTEM_PROCESSOR STREQUAL "AMD64")
  file(GLOB_RECURSE engine_files engine/*.[ch])
  foreach(name dtw_avx2 spot_avx2)
    set(source ${PROJECT_SOURCE_DIR}/engine/host/${name}.c)
    set_source_files_properties(${source} PROPERTIES HEADER_FILE_ONLY ON)
    add_custom_command(
      OUTPUT ${name}.obj
      COMMAND Python::Interpreter -m ziglang cc -c ${source} -o ${name}.obj -O3 -g0 -std=c99
              -target x86_64-windows-$<IF:$<BOOL:${MSVC}>,msvc,gnu> -mcpu=baseline+avx2
              -ffreestanding -fgnuc-version=4.2.1 -fno-stack-protector -DPOPWORD_AVX2_BY_ZIG
              -I${PROJECT_SOURCE_DIR}/engine/include
      DEPENDS ${engine_files}
      VERBATIM)
    target_sources(popword_host PRIVATE ${PROJECT_BINARY_DIR}/${name}.obj)
  endforeach()
  target_compile_definitions(popword_host PRIVATE POPWORD_AVX2_BY_ZIG)
endif()
install(TARGETS _native DESTINATION popword)

# `export`, `hil` and `demo` work from these copies, which always match the extension.
install(DIRECTORY engine/include engine/src DESTINATION popword/bundled/engine)
install(DIRECTORY firmware_sim examples DESTINATION popword/bundled)
install(FILES LICENSE DESTINATION popword/bundled)

# `export` puts a ROM into these, so that its users need no compiler.
file(GLOB_RECURSE program_sources engine/src/* engine/include/* engine/host/* firmware_sim/*)
set(compiling ${CMAKE_CURRENT_LIST_DIR}/popword/exporting/compiling.py)
add_custom_command(
  OUTPUT programs/web.wasm
  COMMAND Python::Interpreter -P ${compiling} ${PROJECT_SOURCE_DIR} programs
  DEPENDS ${compiling} ${program_sources})
add_custom_target(programs ALL DEPENDS programs/web.wasm)
install(DIRECTORY ${PROJECT_BINARY_DIR}/programs DESTINATION popword/bundled)
