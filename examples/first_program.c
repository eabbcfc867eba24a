#include <bridle/bridle.h>

#include <stdio.h>

static const char source[] =
    "let a    = input(f32)\n"
    "let gain = param(f32, 1.0)\n"
    "let o    = output(f32)\n"
    "fn element(i) { o[i] = gain * sqrt(a[i]) }\n";

int main(void) {
  const float a[] = {1, 4, 9};
  const double gain = 2;
  float o[3];
  const int64_t shape[] = {3};
  const uint64_t budget = 1000;
  const bridle_run_options options = {.size = sizeof options, .budget = &budget};

  bridle_runtime* runtime = NULL;
  bridle_kernel* kernel = NULL;
  bridle_arguments* arguments = NULL;
  bridle_report* report = NULL;
  const bool failed =
      bridle_runtime_new(NULL, &runtime, &report) ||
      bridle_compile(runtime, source, NULL, &kernel, &report) || bridle_arguments_new(&arguments, &report) ||
      bridle_set_input(arguments, "a", &(bridle_view){a, BRIDLE_F32, .rank = 1, .shape = shape}, &report) ||
      bridle_set_param(arguments, "gain", &(bridle_view){&gain, BRIDLE_F64, .rank = 0}, &report) ||
      bridle_set_output(arguments, "o", &(bridle_view){o, BRIDLE_F32, .rank = 1, .shape = shape}, &report) ||
      bridle_run(runtime, kernel, arguments, &options, &report);

  if (failed) {
    fprintf(stderr, "%s\n", bridle_report_text(report, "description"));
  } else {
    printf("%g after %.0f ops\n", o[2], bridle_report_f64(report, "work", 0));
  }
  bridle_report_free(report);
  bridle_arguments_free(arguments);
  bridle_kernel_free(kernel);
  bridle_runtime_free(runtime);
  return failed;
}
