#include "base/rounding.hpp"
#include "cache/key.hpp"

#include <elf.h>
#include <link.h>

#include <algorithm>
#include <cstring>
#include <span>

namespace bridle::cache {
namespace {

std::string_view id_among(std::string_view notes) {
  for (ElfW(Nhdr) note{}; notes.size() >= sizeof note;) {
    std::memcpy(&note, notes.data(), sizeof note);
    const std::size_t start = sizeof note + round_up(note.n_namesz, 4);
    if (start + note.n_descsz > notes.size()) break;
    if (note.n_type == NT_GNU_BUILD_ID) return notes.substr(start, note.n_descsz);
    notes.remove_prefix(std::min<std::size_t>(start + round_up(note.n_descsz, 4), notes.size()));
  }
  return {};
}

int look_in(dl_phdr_info* object, std::size_t /*size*/, void* found) {
  const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
  const auto holds_this_code = [&](const ElfW(Phdr) & segment) {
    return reinterpret_cast<std::uintptr_t>(look_in) - (object->dlpi_addr + segment.p_vaddr) <
           segment.p_memsz;
  };
  if (std::ranges::none_of(segments, holds_this_code)) return 0;
  std::string_view& id = *static_cast<std::string_view*>(found);
  for (const ElfW(Phdr) & segment : segments) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
    const auto* start = reinterpret_cast<const char*>(object->dlpi_addr + segment.p_vaddr);
    if (segment.p_type == PT_NOTE && id.empty()) id = id_among({start, segment.p_memsz});
  }
  return 1;
}

}  // namespace

std::string_view build_id() {
  static const std::string_view id = [] {
    std::string_view found;
    dl_iterate_phdr(look_in, &found);
    return found;
  }();
  return id;
}

}  // namespace bridle::cache
