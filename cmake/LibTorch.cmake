# Defines the targets `libtorch` and `libtorch_cuda` from a PyTorch wheel. The wheel's own CMake config is not used,
# because it refuses to configure without a CUDA toolkit.
#   FLOWCURVE_PINNED        the wheel is the one of scripts/requirements-torch.txt
#   FLOWCURVE_TORCH_FOLDERS where its shared libraries are
#   FLOWCURVE_CUDA_GRAPHS   the wheel has CUDA, and the runtime's headers were found
#   FLOWCURVE_CUDA_KERNELS  nvcc was found too
set(FLOWCURVE_PYTHON "$ENV{FLOWCURVE_PYTHON}" CACHE FILEPATH "A Python with PyTorch 2.11 or later")
execute_process(COMMAND ${CMAKE_COMMAND} -E env --unset=FLOWCURVE_PYTHON ${CMAKE_CURRENT_LIST_DIR}/../scripts/python-path
  OUTPUT_VARIABLE pinned_python OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT FLOWCURVE_PYTHON)
  get_filename_component(pinned_folder "${pinned_python}" DIRECTORY)
  find_program(found_python python3 HINTS ${pinned_folder} NO_CACHE REQUIRED)
  set(FLOWCURVE_PYTHON ${found_python})
endif()
cmake_path(COMPARE "${FLOWCURVE_PYTHON}" EQUAL "${pinned_python}" FLOWCURVE_PINNED)
execute_process(
  COMMAND ${FLOWCURVE_PYTHON} -c "import importlib.util as u; print(u.find_spec('torch').submodule_search_locations[0])"
  OUTPUT_VARIABLE torch_root OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT EXISTS "${torch_root}/lib/libtorch_cpu.so")
  message(FATAL_ERROR "${FLOWCURVE_PYTHON} has no PyTorch. Use ./run, or set FLOWCURVE_PYTHON to a Python that has it.")
endif()
file(GLOB FLOWCURVE_TORCH_FOLDERS ${torch_root}/lib ${torch_root}/../nvidia/*/lib)

add_library(libtorch INTERFACE)
target_include_directories(libtorch SYSTEM INTERFACE ${torch_root}/include ${torch_root}/include/torch/csrc/api/include)
target_link_libraries(libtorch INTERFACE ${torch_root}/lib/libtorch_cpu.so ${torch_root}/lib/libc10.so)
# at::parallel_for is a template over OpenMP pragmas, and runs on one thread without the flag.
target_compile_options(libtorch INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-fopenmp>)
target_link_options(libtorch INTERFACE -fopenmp)

add_library(libtorch_cuda INTERFACE)
set(FLOWCURVE_CUDA_GRAPHS OFF)
set(FLOWCURVE_CUDA_KERNELS OFF)
if(EXISTS ${torch_root}/lib/libtorch_cuda.so)
  # The CUDA library registers itself as it loads, so the linker must keep it even where nothing names it.
  target_link_libraries(libtorch_cuda INTERFACE
    "-Wl,--push-state,--no-as-needed,${torch_root}/lib/libtorch_cuda.so,--pop-state" ${torch_root}/lib/libc10_cuda.so)
  target_link_options(libtorch_cuda INTERFACE -Wl,--allow-shlib-undefined)

  file(GLOB wheel_includes ${torch_root}/../nvidia/*/include)
  file(GLOB wheel_runtimes ${torch_root}/../nvidia/*/lib/libcudart.so.*)
  if(wheel_runtimes MATCHES "libcudart\\.so\\.([0-9]+)")
    set(runtime_major_version ${CMAKE_MATCH_1})
    include(${CMAKE_CURRENT_LIST_DIR}/CudaCompiler.cmake)
  endif()

  set(cuda_hints ${wheel_includes} ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
  find_path(runtime_include cuda_runtime_api.h HINTS ${cuda_hints} NO_CACHE)
  find_path(crt_include crt/host_defines.h HINTS ${cuda_hints} NO_CACHE)
  if(runtime_include AND crt_include AND wheel_runtimes)
    set(FLOWCURVE_CUDA_GRAPHS ON)
    # nvcc takes the headers of its own toolkit, whose minor version may differ from the wheel's.
    target_include_directories(libtorch_cuda SYSTEM INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${runtime_include};${crt_include}>")
    target_link_libraries(libtorch_cuda INTERFACE ${wheel_runtimes})
  else()
    set(FLOWCURVE_CUDA_KERNELS OFF)
  endif()
endif()
message(STATUS "LibTorch: ${torch_root} (CUDA graphs ${FLOWCURVE_CUDA_GRAPHS}, own kernels ${FLOWCURVE_CUDA_KERNELS})")
