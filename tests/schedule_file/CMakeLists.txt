if(TARGET minihalide::schedule_file)
    file(GLOB sources CONFIGURE_DEPENDS *.cpp)
    minihalide_add_test(schedule_file ${sources})
endif()
