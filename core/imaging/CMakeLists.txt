find_package(OpenCV REQUIRED COMPONENTS core imgproc imgcodecs videoio)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX /video.cpp$)
add_library(flowcurve_imaging STATIC ${sources})
target_link_libraries(flowcurve_imaging PUBLIC flowcurve_schedule PRIVATE opencv_core opencv_imgproc opencv_imgcodecs)

# Apart, because the codecs are slow to load and the command line has no use for them.
add_library(flowcurve_video STATIC video.cpp)
target_link_libraries(flowcurve_video PUBLIC flowcurve_schedule PRIVATE opencv_core opencv_imgproc opencv_videoio)
