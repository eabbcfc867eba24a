// A compile may still be running in the background when the host exits, so the library's statics, LLVM's
// among them, are never destroyed. The linker sends their registrations here. A plain `atexit` has no object.

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names.
extern "C" int __real___cxa_atexit(void (*function)(void*), void* object, void* library);

extern "C" int __wrap___cxa_atexit(void (*function)(void*), void* object, void* library) {
  return object == nullptr ? __real___cxa_atexit(function, object, library) : 0;
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
