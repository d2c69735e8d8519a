# A sample of the other folders' tests, on OpenCL. tests/suites/opencl.sh runs them all.
function(sample_on_opencl folder filter)
    add_test(NAME opencl_sample.${folder} COMMAND ${folder}_test --gtest_filter=${filter})
    set_tests_properties(opencl_sample.${folder} PROPERTIES ENVIRONMENT "MH_TEST_TARGETS=opencl;${ARGN}"
        SKIP_REGULAR_EXPRESSION "there is no OpenCL device\\. ")
endfunction()

sample_on_opencl(ops "EachOperation.OnVectors/divide:EachOperation.WithOneOperandUniform/min:EachSourceType.CastsToEveryType/float32")
sample_on_opencl(random "Random.*" MH_RANDOM_PIPELINES=2 MH_RANDOM_SHRINK=0)
sample_on_opencl(control "Procedures.RunLength*:Procedures.AHistogram*:Procedures.Accumulated*")
if(OpenCV_FOUND)
    sample_on_opencl(opencv "AtOnce.RandomChains*" MH_TARGET=opencl MH_RANDOM_PIPELINES=1)
endif()
