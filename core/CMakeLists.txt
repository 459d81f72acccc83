function(flowcurve_library name)
  set(sources)
  foreach(folder ${ARGN})
    file(GLOB_RECURSE found CONFIGURE_DEPENDS ${folder}/*.cpp)
    list(APPEND sources ${found})
  endforeach()
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC header_libraries)
endfunction()

# No Torch here, so the window's thread may call all of it.
flowcurve_library(flowcurve_schedule base schedule exchange)
set_source_files_properties(base/locations.cpp PROPERTIES COMPILE_DEFINITIONS FLOWCURVE_VERSION="${PROJECT_VERSION}")
file(GLOB_RECURSE core_files CONFIGURE_DEPENDS *)
set(digest_script ${PROJECT_SOURCE_DIR}/cmake/SourceDigest.cmake)
add_custom_command(OUTPUT source_digest.cpp DEPENDS ${core_files} ${digest_script}
  COMMAND ${CMAKE_COMMAND} -DROOT=${CMAKE_CURRENT_SOURCE_DIR} -DOUTPUT=source_digest.cpp -P ${digest_script})
target_sources(flowcurve_schedule PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/source_digest.cpp)
include(${PROJECT_SOURCE_DIR}/cmake/LibZip.cmake)
target_link_libraries(flowcurve_schedule PRIVATE libzip)

# The engine but for what cuda/ defines.
flowcurve_library(flowcurve_portable model sampling training evaluation fitting)
find_path(OPENSSL_INCLUDE openssl/sha.h HINTS ${FLOWCURVE_HEADERS} REQUIRED)
find_library(CRYPTO_LIBRARY NAMES crypto libcrypto.so.3 HINTS ${FLOWCURVE_HEADERS} REQUIRED)
target_include_directories(flowcurve_portable SYSTEM PRIVATE ${OPENSSL_INCLUDE})
target_link_libraries(flowcurve_portable PUBLIC flowcurve_schedule PRIVATE libtorch ${CRYPTO_LIBRARY})
set(cuda_features
  FLOWCURVE_CUDA_GRAPHS=$<BOOL:${FLOWCURVE_CUDA_GRAPHS}> FLOWCURVE_CUDA_KERNELS=$<BOOL:${FLOWCURVE_CUDA_KERNELS}>)
target_compile_definitions(flowcurve_portable PRIVATE ${cuda_features})
# Lets the loops reorder sums and take approximate reciprocals.
file(GLOB loops model/fused/cpu/*.cpp)
list(FILTER loops EXCLUDE REGEX runtime.cpp$)
set_source_files_properties(${loops} PROPERTIES COMPILE_OPTIONS -ffast-math)
if(FLOWCURVE_SANITIZERS)
  # The rest is not optimised there, which halves the build's time.
  set_property(SOURCE ${loops} APPEND PROPERTY COMPILE_OPTIONS -O1)
  # That check needs type information that LibTorch does not export.
  set_property(SOURCE model/inline_calls.cpp model/rewrite.cpp model/simplify.cpp
    APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=vptr)
endif()

add_library(flowcurve_cuda OBJECT cuda/runtime.cpp)
target_include_directories(flowcurve_cuda PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(flowcurve_cuda PRIVATE libtorch libtorch_cuda)
target_compile_definitions(flowcurve_cuda PRIVATE ${cuda_features})
if(FLOWCURVE_CUDA_KERNELS)
  target_sources(flowcurve_cuda PRIVATE cuda/kernels.cu)
  target_compile_options(flowcurve_cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>)
endif()

add_library(flowcurve_engine INTERFACE)
target_link_libraries(flowcurve_engine INTERFACE
  flowcurve_portable $<TARGET_OBJECTS:flowcurve_cuda> $<LINK_ONLY:libtorch_cuda>)

if(FLOWCURVE_STUDIO)
  add_subdirectory(imaging)
  target_link_libraries(flowcurve_portable PRIVATE flowcurve_imaging)
endif()
set_source_files_properties(evaluation/examples.cpp PROPERTIES COMPILE_DEFINITIONS FLOWCURVE_IMAGING=$<BOOL:${FLOWCURVE_STUDIO}>)
