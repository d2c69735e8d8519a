# Read by OpenCV's build through OPENCV_CMAKE_HOOKS_DIR. It only shortens the build: nothing that is timed changes.

function(filter_sources target mode pattern)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources ${mode} REGEX ${pattern})
    set_target_properties(${target} PROPERTIES SOURCES "${sources}")
endfunction()

# The DNN module's other tests need downloaded data, and those of the inline SIMD wrappers cannot reach a HAL.
filter_sources(opencv_test_dnn INCLUDE "/test_(main|common|halide_layers)\\.cpp$")
filter_sources(opencv_test_core EXCLUDE "/test_intrin[^/]*\\.cpp$")

foreach(target IN ITEMS opencv_test_core opencv_test_imgproc opencv_test_dnn opencv_imgcodecs opencv_videoio opencv_highgui)
    target_compile_options(${target} PRIVATE -O0)
endforeach()
# It holds the references that the tests compare with.
target_compile_options(opencv_ts PRIVATE -O1)
foreach(module IN ITEMS core imgproc)
    target_precompile_headers(opencv_test_${module} PRIVATE ${OpenCV_SOURCE_DIR}/modules/${module}/test/test_precomp.hpp)
endforeach()
foreach(module IN ITEMS dnn imgcodecs)
    target_precompile_headers(opencv_${module} PRIVATE ${OpenCV_SOURCE_DIR}/modules/${module}/src/precomp.hpp)
endforeach()

# The readers of model files and the quantized layers are never run.
get_target_property(unused opencv_dnn SOURCES)
set(dispatched ${unused})
list(FILTER unused INCLUDE REGEX "\\.pb\\.cc$|/src/(caffe|darknet|int8layers|onnx|tensorflow|torch)/")
list(FILTER dispatched INCLUDE REGEX "\\.avx[^/]*$")
set_property(SOURCE ${unused} TARGET_DIRECTORY opencv_dnn APPEND PROPERTY COMPILE_OPTIONS -O0)
set_property(SOURCE ${unused} ${dispatched} TARGET_DIRECTORY opencv_dnn PROPERTY SKIP_PRECOMPILE_HEADERS ON)
