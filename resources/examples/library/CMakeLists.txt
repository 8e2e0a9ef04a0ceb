cmake_minimum_required(VERSION 3.16)
project(Example LANGUAGES CXX)

find_package(Jitscope 0.1 REQUIRED)
add_executable(example main.cpp)
target_link_libraries(example PRIVATE Jitscope::Engine)
