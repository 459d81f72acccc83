file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.cpp)
# A library, so that the tests and the benchmark drive the very window that users get.
add_library(flowcurve_studio STATIC ${sources})
set_target_properties(flowcurve_studio PROPERTIES AUTOMOC ON)
target_link_libraries(flowcurve_studio PUBLIC flowcurve_widgets flowcurve_engine PRIVATE flowcurve_video)

add_executable(flowcurve-studio main.cpp)
target_link_libraries(flowcurve-studio PRIVATE flowcurve_studio)
