// The examples of docs/c.md, as one program.
#include <bridle/bridle.h>

#include <stdio.h>

static float height_at(const void* world, float x, float z) { return *(const float*)world * x + z; }

#include "c_3.inc"

// Gives the number of the first example that went wrong, or 0.
int run_c_examples(void) {
  const char* source = "let a = input(f32); let o = output(f32); fn element(i) { o[i] = 2.0 * a[i] }";
  float a[] = {1, 2, 3};
  float slope = 10;
  void* world = &slope;
  bridle_runtime* runtime = NULL;
  bridle_kernel* kernel = NULL;
  bridle_arguments* arguments = NULL;
#include "c_1.inc"
  if (bridle_run(runtime, kernel, arguments, &options, &report)) return 1;
  const float last = ((const float*)bridle_report_view(bridle_report_get(report, "results"), "o")->data)[2];
  bridle_report_free(report);
  bridle_kernel_free(kernel);
  bridle_arguments_free(arguments);
  if (last != 6 || bridle_arguments_new(&arguments, NULL)) return 1;

  report = NULL;
#include "c_2.inc"
#include "c_4.inc"
  source =
      "struct P { pos: vec3 }; let p = output(P)\n"
      "fn element(i) { p[i].pos = vec3(world.height(vec2(i, 5))) }";
  const bridle_run_options as_store = {.size = sizeof as_store, .origin = BRIDLE_ORIGIN_STORE};
  const int failed = report != NULL || bridle_compile(runtime, source, NULL, &kernel, NULL) ||
                     bridle_set_shape(arguments, 1, (int64_t[]){100}, NULL) ||
                     bridle_run(runtime, kernel, arguments, &as_store, NULL);
  bridle_kernel_free(kernel);
  bridle_arguments_free(arguments);
  bridle_runtime_free(runtime);
  return failed || particles[99].pos[2] != 995 ? 2 : 0;
}
