#include "cache/key.hpp"

#include <fmt/format.h>
#include <sodium/crypto_generichash_blake2b.h>

namespace bridle::cache {

Digest digest_of(std::string_view bytes) {
  Digest digest{};
  crypto_generichash_blake2b(digest.data(), digest.size(),
                             reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), nullptr, 0);
  return digest;
}

std::string hexadecimal(const Digest& digest) { return fmt::format("{:02x}", fmt::join(digest, "")); }

Key& Key::add(std::string_view part) {
  add(part.size());
  parts_ += part;
  return *this;
}

Key& Key::add(std::uint64_t part) {
  parts_.append(reinterpret_cast<const char*>(&part), sizeof part);
  return *this;
}

}  // namespace bridle::cache
