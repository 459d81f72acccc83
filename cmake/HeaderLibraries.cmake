# Found by header, not by package, so that a plain folder of headers serves on a machine without the packages.
find_path(EIGEN_INCLUDE Eigen/Dense HINTS ${FLOWCURVE_HEADERS} PATH_SUFFIXES eigen3 REQUIRED)
find_path(JSON_INCLUDE nlohmann/json.hpp HINTS ${FLOWCURVE_HEADERS} REQUIRED)
find_path(CLI11_INCLUDE CLI/CLI.hpp HINTS ${FLOWCURVE_HEADERS} REQUIRED)
add_library(header_libraries INTERFACE)
target_include_directories(header_libraries SYSTEM INTERFACE ${EIGEN_INCLUDE} ${JSON_INCLUDE} ${CLI11_INCLUDE})
