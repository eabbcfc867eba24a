bridle_layer(collect bridle_ir)
# Wide vectors pass only between functions that are inlined into one another.
target_compile_options(bridle_collect PRIVATE -Wno-psabi)
