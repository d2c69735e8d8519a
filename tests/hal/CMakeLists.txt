# Calls the hooks as OpenCV's sources do, and compares them with an OpenCV that was built without them.
if(OpenCV_FOUND)
    file(GLOB sources CONFIGURE_DEPENDS *.cpp)
    minihalide_add_test(hal ${sources} ../opencv/harness.cpp)
    target_link_libraries(hal_test PRIVATE ${OpenCV_LIBS})
endif()
