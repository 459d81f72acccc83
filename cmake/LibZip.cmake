# Defines the target `libzip`.
find_path(ZIP_INCLUDE zip.h HINTS ${FLOWCURVE_HEADERS} REQUIRED)
find_library(ZIP_LIBRARY zip HINTS ${FLOWCURVE_HEADERS} REQUIRED)
add_library(libzip INTERFACE)
target_include_directories(libzip SYSTEM INTERFACE ${ZIP_INCLUDE})
target_link_libraries(libzip INTERFACE ${ZIP_LIBRARY})
