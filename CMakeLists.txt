cmake_minimum_required(VERSION 4.4)
project(Flowcurve VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Studio for the sampling schedules of diffusion and flow models")

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "Flowcurve needs GCC 16 or later, but ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_ID} "
    "${CMAKE_CXX_COMPILER_VERSION}. Set CXX to its g++, and delete ${PROJECT_BINARY_DIR}, which caches the compiler.")
endif()

option(FLOWCURVE_STUDIO "Build the studio, image files and the tests, which need Qt and OpenCV" ON)
set(FLOWCURVE_SANITIZERS "" CACHE STRING "What to pass to -fsanitize")
set(FLOWCURVE_HEADERS "" CACHE PATH "A directory with the libraries of docs/building.md, where they are not installed")

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

# Designated initialisers leave members to their defaults on purpose.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Werror;-Wno-missing-field-initializers>")
if(FLOWCURVE_SANITIZERS)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${FLOWCURVE_SANITIZERS};-fno-sanitize-recover=all>")
  add_link_options(-fsanitize=${FLOWCURVE_SANITIZERS})
endif()

include(cmake/HeaderLibraries.cmake)
include(cmake/LibTorch.cmake)

# The programs look for their data in ../share/flowcurve-data, in the build tree as when installed.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/flowcurve-data)
foreach(folder resources presets)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/share/flowcurve-data/${folder} SYMBOLIC)
endforeach()

add_subdirectory(core)
add_subdirectory(app/cli)
if(FLOWCURVE_STUDIO)
  find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets Test)
  add_subdirectory(widgets)
  add_subdirectory(app/studio)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(tests/python)
endif()
add_subdirectory(benchmarks)
add_subdirectory(packaging)
