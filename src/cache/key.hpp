// Names what is cached by a cryptographic hash of all that it depends on, since strangers write some of that.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace bridle::cache {

/// BLAKE2b, of 256 bits.
using Digest = std::array<unsigned char, 32>;
Digest digest_of(std::string_view bytes);
std::string hexadecimal(const Digest& digest);

/// What the linker made of the library's own bytes. Empty if it made nothing.
std::string_view build_id();

class Key {
 public:
  /// `kind` says what is kept, and in which format.
  explicit Key(std::string_view kind) { add(kind); }

  /// One that holds only for this build of Bridle.
  static Key for_build(std::string_view kind) { return Key(kind).add(build_id()); }

  /// No two lists of parts run together into the same bytes.
  Key& add(std::string_view part);
  Key& add(std::uint64_t part);

  Digest digest() const { return digest_of(parts_); }

 private:
  std::string parts_;
};

}  // namespace bridle::cache
