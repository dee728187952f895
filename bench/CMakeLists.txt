# peak.NAME measures with the vectors of that kernel set.
foreach(isa ${kernel_sets})
    string(TOUPPER ${isa} upper)
    add_executable(peak.${isa} peak.c)
    target_link_libraries(peak.${isa} PRIVATE urpe_engine)
    target_compile_definitions(peak.${isa} PRIVATE UR_ISA_${upper})
    target_compile_options(peak.${isa} PRIVATE ${${isa}_flags})
endforeach()

if(NOT URPE_BARE)
    add_executable(large_graph large_graph.c)
    target_include_directories(large_graph PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(large_graph PRIVATE urpe_static m)
endif()
