# ops/ and models/ run on every back end; unit/ needs only the engine; api/ needs the library.

file(GLOB support_sources CONFIGURE_DEPENDS reference/*.c support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)

function(urpe_test name)
    add_test(NAME ${name} COMMAND ${ARGN})
    # Tests run side by side with more threads than cores, where spinning would be slow.
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT OMP_WAIT_POLICY=passive)
endfunction()

# Makes a program of each FOLDER/test_*.c, and returns their names.
function(urpe_test_programs variable folder)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/test_*.c)
    set(programs "")
    foreach(source ${sources})
        get_filename_component(stem ${source} NAME_WE)
        string(REPLACE test_ ${folder}. program ${stem})
        add_executable(${program} ${source})
        target_link_libraries(${program} PRIVATE test_support ${ARGN} m)
        list(APPEND programs ${program})
    endforeach()
    set(${variable} ${programs} PARENT_SCOPE)
endfunction()

urpe_test_programs(op_programs ops urpe_engine)
urpe_test_programs(model_programs models urpe_engine)
foreach(program ${op_programs} ${model_programs})
    foreach(device ${engine_devices})
        urpe_test(${program}.${device} ${program} ${device})
    endforeach()
endforeach()

urpe_test_programs(unit_programs unit urpe_engine)
foreach(program ${unit_programs})
    urpe_test(${program} ${program})
endforeach()

add_subdirectory(cuda)
