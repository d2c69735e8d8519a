# The tests of a build for another platform: those that need no tool of the host's, and no library but OpenCV.
foreach(folder api cases control driver image ops random runtime schedule)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    minihalide_add_test(${folder} ${sources})
endforeach()

if(OpenCV_FOUND)
    file(GLOB sources CONFIGURE_DEPENDS opencv/*.cpp)
    list(FILTER sources EXCLUDE REGEX "/(net|umat)_test\\.cpp$")
    minihalide_add_test(opencv ${sources})
    target_link_libraries(opencv_test PRIVATE minihalide::opencv ${OpenCV_LIBS})
    target_include_directories(opencv_test PRIVATE ${PROJECT_SOURCE_DIR})
endif()
