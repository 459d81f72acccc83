# Enables the CUDA language and sets FLOWCURVE_CUDA_KERNELS, if there is an nvcc of `runtime_major_version`.

# nvcc 13.0 refuses a host GCC above 15, so the kernels take an older one and stay C++20. CUDAHOSTCXX overrides it.
if(NOT DEFINED ENV{CUDAHOSTCXX} AND NOT CMAKE_CUDA_HOST_COMPILER)
  find_program(older_gcc NAMES g++-15 g++-14 g++-13 g++-12 g++-11 NO_CACHE)
  if(older_gcc)
    set(CMAKE_CUDA_HOST_COMPILER ${older_gcc})
  endif()
endif()

include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  find_program(nvcc nvcc NO_CACHE)
  if(nvcc AND CMAKE_CUDA_COMPILER MATCHES NOTFOUND)
    message(WARNING "${nvcc} cannot compile a test program, so the fused GPU kernels are left out. Set CUDAHOSTCXX to "
      "a g++ that it supports, and delete ${PROJECT_BINARY_DIR}.")
  endif()
  return()
endif()

# Machine code for each major architecture that this nvcc knows, and PTX for later ones.
set(CMAKE_CUDA_ARCHITECTURES all-major CACHE STRING "GPU architectures to compile the kernels for")
set(CMAKE_CUDA_STANDARD 20)
# The wheel's runtime serves the kernels too, so no library of NVIDIA's ends up inside our programs.
set(CMAKE_CUDA_RUNTIME_LIBRARY None)
enable_language(CUDA)
# The host compiler's directories would put its older libstdc++ before that of CXX.
set(CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES "")

if(CMAKE_CUDA_COMPILER_VERSION MATCHES "^${runtime_major_version}\\.")
  set(FLOWCURVE_CUDA_KERNELS ON)
else()
  message(WARNING "nvcc is ${CMAKE_CUDA_COMPILER_VERSION}, but PyTorch has the CUDA ${runtime_major_version} runtime, so "
    "the fused GPU kernels are left out. Set CUDACXX to a CUDA ${runtime_major_version} nvcc, and delete "
    "${PROJECT_BINARY_DIR}.")
endif()
