set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME flowcurve)
set(CPACK_PACKAGE_CONTACT "The Flowcurve authors" CACHE STRING "The Debian package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION "\
Drag a curve and watch few-step samples change, train the schedule against a
teacher, and export it to diffusers or ComfyUI.

PyTorch and its CUDA libraries are not in this package. Run flowcurve-setup
once to download them.")
# By component, since CPack otherwise overwrites the manifest of a real install.
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL Unspecified)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS ${CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/postrm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${FLOWCURVE_TORCH_FOLDERS} ${CMAKE_CURRENT_BINARY_DIR})
# What no program links: flowcurve-setup's tools, the fonts, and an OpenGL driver.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "ca-certificates, python3, python3-venv, fonts-dejavu-core, fonts-inter, libgl1, libgl1-mesa-dri, qt6-qpa-plugins")

install(FILES ${PROJECT_SOURCE_DIR}/LICENSES/README.md DESTINATION ${docs} RENAME copyright)
include(CPack)
