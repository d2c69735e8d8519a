# Writes the functions of cv::mh from the signatures of the functions that run at once, so that there is one list.
set(source ${minihalide_SOURCE_DIR}/include/minihalide/opencv/functions.hpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
file(READ ${source} text)
string(REGEX REPLACE "\n +" " " text "${text}")
string(REGEX MATCHALL "template <typename = void>\n[^;\n]*, MH_WHERE\\)" signatures "${text}")

foreach(signature IN LISTS signatures)
    string(REGEX MATCH "\n([^ ]+) ([A-Za-z0-9_]+)\\((.*), MH_WHERE" _ "${signature}")
    set(result ${CMAKE_MATCH_1})
    set(name ${CMAKE_MATCH_2})
    set(parameters "${CMAKE_MATCH_3}")
    string(REGEX REPLACE " = ({[^}]*}|[^,]*)" "" without_defaults "${parameters}")
    string(REGEX REPLACE "[^,]* ([A-Za-z0-9_]+,)" " \\1" arguments "${without_defaults},")
    string(APPEND declarations "using ::mh::${name};\n"
        "CV_EXPORTS ${result} ${name}(${parameters}, SourceLocation where = SourceLocation::here());\n")
    string(APPEND definitions "${result} ${name}(${without_defaults}, SourceLocation where) {\n"
        "    return run([&] { return ::mh::${name}(${arguments} SourceLocation()); }, where);\n}\n\n")
endforeach()

file(CONFIGURE OUTPUT extra/minihalide/include/opencv2/minihalide/functions.hpp @ONLY CONTENT [[
// OpenCV's functions, each over Images and at once on arrays. Written by Functions.cmake.
#pragma once

#include <cfloat>
#include <minihalide/imgproc.hpp>
#include <opencv2/imgproc.hpp>

namespace cv::mh {

using ::mh::SourceLocation;

@declarations@
}  // namespace cv::mh
]])
file(CONFIGURE OUTPUT extra/minihalide/src/functions.cpp @ONLY CONTENT [[
// Written by Functions.cmake.
#include "opencv2/minihalide.hpp"

#include <minihalide/opencv/functions.hpp>

namespace cv::mh {

@definitions@}  // namespace cv::mh
]])
