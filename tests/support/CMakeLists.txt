add_library(test_models STATIC archive_entries.cpp script_models.cpp moody_model.cpp)
target_link_libraries(test_models PUBLIC flowcurve_portable PRIVATE libtorch)

# Objects, since most of them only register themselves with LibTorch.
file(GLOB simulation CONFIGURE_DEPENDS gpu/*.cpp)
add_library(simulated_gpu OBJECT ${simulation})
target_link_libraries(simulated_gpu PUBLIC flowcurve_portable PRIVATE libtorch)

add_library(remote_hand MODULE remote_hand.cpp)
set_target_properties(remote_hand PROPERTIES AUTOMOC ON
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/plugins/generic)
target_include_directories(remote_hand PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(remote_hand PRIVATE Qt6::Widgets Qt6::Test)

# Built under every preset, so that it is linted.
set(invoke _ZN11QMetaObject16invokeMethodImplEP7QObjectPN9QtPrivate15QSlotObjectBaseEN2Qt14ConnectionTypeEPv)
add_library(qt_ordering OBJECT qt_ordering.cpp)
target_compile_definitions(qt_ordering PRIVATE QT_INVOKE="${invoke}")
target_link_libraries(qt_ordering PRIVATE Qt6::Core)
if(FLOWCURVE_SANITIZERS STREQUAL thread)
  target_link_libraries(test_models INTERFACE $<TARGET_OBJECTS:qt_ordering> Qt6::Core -Wl,--wrap=${invoke})
  add_dependencies(test_models qt_ordering)
endif()
