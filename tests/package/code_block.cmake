# Sets `result` to the first code block of a page that is in this language and matches `pattern`.
function(read_code_block result page language pattern)
    file(READ ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../${page} text)
    if(NOT text MATCHES "\n```${language}\n([^`]*${pattern}[^`]*)```")
        message(FATAL_ERROR "${page} has no ${language} block with '${pattern}'")
    endif()
    set(${result} "${CMAKE_MATCH_1}" PARENT_SCOPE)
endfunction()
