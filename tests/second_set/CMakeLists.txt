if(TARGET second_set)
    minihalide_add_test(second_set second_set_test.cpp)
    target_link_libraries(second_set_test PRIVATE second_set)
endif()
