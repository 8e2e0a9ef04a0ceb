# The HTML report in a real browser. Without the window it has no graph; tests/explain covers that page.
if(JITSCOPE_WINDOW)
    find_program(PYTEST NAMES pytest-3 pytest REQUIRED)
    add_test(NAME report.browser COMMAND ${PYTEST} -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(report.browser PROPERTIES ENVIRONMENT
        "JITSCOPE=$<TARGET_FILE:jitscope>;PYTHONPATH=${PROJECT_SOURCE_DIR}/app/python;PYTHONDONTWRITEBYTECODE=1")
endif()
