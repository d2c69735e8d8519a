minihalide_add_programs("")
target_link_libraries(classify PRIVATE minihalide::dnn)
