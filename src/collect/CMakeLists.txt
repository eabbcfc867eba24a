bridle_layer(collect bridle_ir)
# Its plain loops are to be vectorised. Wide vectors pass only between functions that are inlined into one another.
target_compile_options(bridle_collect PRIVATE -ftree-vectorize -Wno-psabi)
