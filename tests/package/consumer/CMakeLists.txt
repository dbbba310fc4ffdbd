cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

find_package(gyre 0.1 REQUIRED)
add_executable(consumer consumer.cc)
target_compile_options(consumer PRIVATE -Wall -Wextra -Wpedantic -Werror)
target_link_libraries(consumer PRIVATE gyre::client)
