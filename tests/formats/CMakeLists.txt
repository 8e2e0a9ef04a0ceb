jitscope_tests(formats LINK jitscope_formats)
