# The hooks that are served. A macro cannot define macros, so two headers are written from this table.

# hooks(NAMES... [AS function] [SIDES places...] [DEPTHS suffixes...]): each is served by the function of its name, or
# by that one. SIDES are the places of the width and the height among its arguments.
function(hooks)
    cmake_parse_arguments(PARSE_ARGV 0 "" "" AS "SIDES;DEPTHS")
    list(JOIN _SIDES ", " sides)
    set(depth_codes 8u 8s 16u 16s 32s 32f 64f)
    foreach(name IN LISTS _UNPARSED_ARGUMENTS)
        set(function ${name})
        if(_AS)
            set(function ${_AS})
        endif()
        set(spellings ${name})
        if(_DEPTHS)
            list(TRANSFORM _DEPTHS PREPEND ${name} OUTPUT_VARIABLE spellings)
        endif()
        foreach(hook suffix IN ZIP_LISTS spellings _DEPTHS)
            # Planes of 64-bit integers are only moved, as which doubles do as well.
            string(REPLACE 64s 64f suffix "${suffix}")
            list(FIND depth_codes "${suffix}" depth)
            list(APPEND hook_names ${hook})
            string(APPEND hook_macros "#undef cv_hal_${hook}\n#define cv_hal_${hook}(...) ::mh::hal::offer<${sides}>"
                "(::mh::hal::Hook::${hook}, ${depth}, ::mh::hal::${function}, __VA_ARGS__)\n")
        endforeach()
    endforeach()
    set(hook_names ${hook_names} PARENT_SCOPE)
    set(hook_macros ${hook_macros} PARENT_SCOPE)
endfunction()

set(every_depth 8u 8s 16u 16s 32s 32f 64f)
hooks(add sub min max absdiff cmp mul div addWeighted SIDES 6 7 DEPTHS ${every_depth})
hooks(recip SIDES 4 5 DEPTHS ${every_depth})
hooks(and AS bitwise_and SIDES 6 7 DEPTHS 8u)
hooks(or AS bitwise_or SIDES 6 7 DEPTHS 8u)
hooks(xor AS bitwise_xor SIDES 6 7 DEPTHS 8u)
hooks(not AS bitwise_not SIDES 4 5 DEPTHS 8u)
hooks(split merge SIDES 2 DEPTHS 8u 16u 32s 64s)
hooks(sqrt SIDES 2 DEPTHS 32f 64f)
hooks(magnitude SIDES 3 DEPTHS 32f 64f)
hooks(fastAtan SIDES 3 DEPTHS 32f)
hooks(minMaxIdx SIDES 2 3)
hooks(lut SIDES 8 9)
hooks(flip rotate90 SIDES 3 4)
hooks(transpose2d SIDES 4 5)

hooks(cvtBGRtoBGR cvtBGRtoGray cvtGraytoBGR cvtBGRtoXYZ cvtXYZtoBGR cvtBGRtoYUV cvtYUVtoBGR cvtBGRtoHSV cvtHSVtoBGR
    cvtBGRtoLab cvtLabtoBGR cvtTwoPlaneYUVtoBGR cvtThreePlaneYUVtoBGR cvtBGRtoThreePlaneYUV cvtOnePlaneYUVtoBGR
    cvtOnePlaneBGRtoYUV SIDES 4 5)
hooks(cvtTwoPlaneYUVtoBGREx SIDES 6 7)
hooks(filterInit SIDES 6 7)
hooks(sepFilterInit)
hooks(morphInit SIDES 4 5)
hooks(filter sepFilter AS filter SIDES 5 6)
hooks(morph SIDES 5 6)
hooks(filterFree sepFilterFree morphFree AS filterFree)
hooks(boxFilter gaussianBlur gaussianBlurBinomial sobel scharr medianBlur threshold adaptiveThreshold canny
    equalize_hist SIDES 4 5)
hooks(resize SIDES 7 8)
hooks(pyrdown SIDES 2 3)
hooks(integral SIDES 11 12)

list(LENGTH hook_names hook_count)
list(JOIN hook_names ", " hook_names)
file(CONFIGURE OUTPUT include/minihalide/hal/hook_list.hpp @ONLY CONTENT [[
// Written by Hooks.cmake.
#pragma once

#define MH_HAL_HOOKS @hook_names@

namespace mh {
namespace hal {
enum class Hook : int { MH_HAL_HOOKS };
constexpr int kHookCount = @hook_count@;
}  // namespace hal
}  // namespace mh
]])
file(CONFIGURE OUTPUT include/minihalide/hal/hook_macros.hpp @ONLY CONTENT [[
// Written by Hooks.cmake.
#pragma once

@hook_macros@]])
