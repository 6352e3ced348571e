# conda-forge's GCC with an old glibc, as `./dev build portable` installs it. The program then runs on that
# glibc and every later one.
get_filename_component(tools ${CMAKE_CURRENT_LIST_DIR}/../build/toolchain/bin ABSOLUTE)
set(CMAKE_C_COMPILER ${tools}/${CMAKE_HOST_SYSTEM_PROCESSOR}-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${tools}/${CMAKE_HOST_SYSTEM_PROCESSOR}-conda-linux-gnu-g++)
# Most of an idle agent's memory is its own code, so what nothing calls is left out.
add_compile_options(-ffunction-sections -fdata-sections)
add_link_options(-s -Wl,--gc-sections)
