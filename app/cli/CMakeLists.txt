file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(flowcurve ${sources})
target_link_libraries(flowcurve PRIVATE flowcurve_engine $<TARGET_NAME_IF_EXISTS:flowcurve_imaging>)
target_compile_definitions(flowcurve PRIVATE FLOWCURVE_IMAGING=$<TARGET_EXISTS:flowcurve_imaging>)
# Nothing here is hot, and CLI11 is slow to optimise.
target_compile_options(flowcurve PRIVATE -O1)
