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
install(TARGETS _native DESTINATION popword)

# `export`, `hil` and `demo` work from these copies, which always match the extension.
install(DIRECTORY engine/include engine/src DESTINATION popword/bundled/engine)
install(DIRECTORY firmware_sim examples DESTINATION popword/bundled)
install(FILES LICENSE DESTINATION popword/bundled)

# `export` puts a ROM into these, so that its users need no compiler.
file(GLOB_RECURSE program_sources engine/src/* engine/include/* firmware_sim/*)
set(compiling ${CMAKE_CURRENT_LIST_DIR}/popword/exporting/compiling.py)
add_custom_command(
  OUTPUT programs/web.wasm
  COMMAND Python::Interpreter -P ${compiling} ${PROJECT_SOURCE_DIR} programs
  DEPENDS ${compiling} ${program_sources})
add_custom_target(programs ALL DEPENDS programs/web.wasm)
install(DIRECTORY ${PROJECT_BINARY_DIR}/programs DESTINATION popword/bundled)
