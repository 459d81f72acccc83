# The folders are fixed, because the programs and the launcher find each other by relative paths.
set(data share/flowcurve-data)
set(docs share/doc/flowcurve)
set(CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(programs flowcurve)
if(FLOWCURVE_STUDIO)
  list(APPEND programs flowcurve-studio)
  add_subdirectory(desktop)
endif()

# The programs need GCC 16's runtime libraries, which a system may lack, so copies are installed with them.
add_custom_target(programs ALL)
foreach(library libstdc++.so.6 libgcc_s.so.1)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${library}
    OUTPUT_VARIABLE original OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(copy ${CMAKE_CURRENT_BINARY_DIR}/${library})
  add_custom_command(OUTPUT ${copy} DEPENDS ${original} COMMAND ${CMAKE_STRIP} --strip-unneeded -o ${copy} ${original})
  target_sources(programs PRIVATE ${copy})
  install(FILES ${copy} DESTINATION lib/flowcurve)
endforeach()

if(FLOWCURVE_PINNED)
  # Every user can fetch this very wheel, so nothing installed points at the builder's copy.
  foreach(program ${programs})
    install(PROGRAMS launcher DESTINATION bin RENAME ${program})
  endforeach()
  install(PROGRAMS flowcurve-setup DESTINATION bin)
  install(FILES ../scripts/setup.sh ../scripts/requirements-torch.txt DESTINATION ${data}/scripts)
  if(FLOWCURVE_STUDIO)
    add_executable(flowcurve-notice notice.cpp)
    target_link_libraries(flowcurve-notice PRIVATE Qt6::Widgets)
    set_target_properties(flowcurve-notice PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
    list(APPEND programs flowcurve-notice)
    include(debian/Package.cmake)
  endif()
  install(TARGETS ${programs} DESTINATION libexec)
else()
  # LibTorch has no stable ABI, so the programs keep to the PyTorch that they were built with.
  set_target_properties(${programs} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${programs} DESTINATION bin)
endif()

# An RPATH, unlike a RUNPATH, goes before LD_LIBRARY_PATH, where a conda environment may have older libraries.
set_target_properties(${programs} PROPERTIES INSTALL_RPATH $ORIGIN/../lib/flowcurve)
set_property(TARGET ${programs} APPEND PROPERTY LINK_OPTIONS LINKER:--disable-new-dtags)
add_dependencies(programs ${programs})

install(DIRECTORY ../presets ../resources DESTINATION ${data} PATTERN icons EXCLUDE PATTERN __pycache__ EXCLUDE
  PATTERN flowcurve_export.py PERMISSIONS ${CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS})
install(DIRECTORY ../docs ../LICENSES DESTINATION ${docs})
install(FILES ../README.md ../CHANGELOG.md DESTINATION ${docs})
# So that the manual's links to the models' credits hold.
file(CREATE_LINK ../../flowcurve-data/resources ${CMAKE_CURRENT_BINARY_DIR}/resources SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/resources DESTINATION ${docs})
