add_executable(responsiveness responsiveness.cpp)
target_link_libraries(responsiveness PRIVATE flowcurve_studio Qt6::Test)
add_executable(growth EXCLUDE_FROM_ALL growth.cpp)
target_link_libraries(growth PRIVATE flowcurve_engine)
