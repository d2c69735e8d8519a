minihalide_add_test(examples control_test.cpp)

if(NOT TARGET demo)
    return()
endif()
set(photo ${PROJECT_SOURCE_DIR}/examples/photo.png)
add_test(NAME examples.demo_equals_opencv COMMAND demo ${photo} edges.png)

function(add_refusal name message)
    add_test(NAME examples.demo_refuses_${name} COMMAND sh -c "! \"$@\" 2>${name}.txt && grep '${message}' ${name}.txt"
        sh $<TARGET_FILE:demo> ${ARGN})
endfunction()
add_refusal(a_missing_photo "cannot open the photo" missing.png out.png)
add_refusal(an_unreadable_photo "is not an image" ${PROJECT_SOURCE_DIR}/LICENSE out.png)
add_refusal(an_unknown_format "no image format" ${photo} out.text)
