find_package(Qt6 6.4 REQUIRED COMPONENTS OpenGL PrintSupport Svg)
find_package(QCustomPlotQt6 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(imgui REQUIRED IMPORTED_TARGET imgui)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
add_library(flowcurve_widgets STATIC ${sources})
set_target_properties(flowcurve_widgets PROPERTIES AUTOMOC ON)
target_link_libraries(flowcurve_widgets
  PUBLIC flowcurve_imaging Qt6::Widgets
  PRIVATE QCustomPlotQt6::QCustomPlotQt6 Qt6::OpenGL Qt6::PrintSupport Qt6::Svg PkgConfig::imgui ${CMAKE_DL_LIBS})
# The time goes in Qt's own libraries, so more optimisation would only slow the build.
if(NOT FLOWCURVE_SANITIZERS)
  target_compile_options(flowcurve_widgets PUBLIC -O1)
endif()

file(GLOB icons CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/icons/*.svg)
qt_add_resources(flowcurve_widgets look PREFIX / BASE ${PROJECT_SOURCE_DIR}/resources FILES ${icons})
qt_add_resources(flowcurve_widgets style PREFIX / FILES style.qss)

# Dear ImGui reads a font file itself, and cannot ask the system for one.
find_file(FLOWCURVE_OVERLAY_FONT Inter-Medium.otf PATHS /usr/share/fonts/opentype/inter REQUIRED)
set_source_files_properties(${FLOWCURVE_OVERLAY_FONT} PROPERTIES QT_RESOURCE_ALIAS overlay.otf)
qt_add_resources(flowcurve_widgets font PREFIX / FILES ${FLOWCURVE_OVERLAY_FONT})
