cmake_minimum_required(VERSION 3.21)
project(popword LANGUAGES C)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS engine/src/*.c)
add_library(popword STATIC ${engine_sources})
add_library(popword::popword ALIAS popword)
target_include_directories(popword PUBLIC engine/include)
target_compile_features(popword PUBLIC c_std_99)

# A firmware that pulls this project in gets the library above and nothing else.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

file(GLOB host_sources CONFIGURE_DEPENDS engine/host/*.c)
add_library(popword_host STATIC ${host_sources})
target_include_directories(popword_host PUBLIC engine/host)
target_link_libraries(popword_host PUBLIC popword)
set_target_properties(popword popword_host PROPERTIES
  POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden C_STANDARD 99 C_EXTENSIONS OFF)

if(SKBUILD)
  include(pyengine/extension.cmake)
else()
  enable_testing()
  add_subdirectory(engine/tests)
endif()
