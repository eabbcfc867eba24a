// Files as memory, and what happens when such memory goes away.
#pragma once

#include <bridle/bridle.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace bridle::cli {

enum class Access : std::uint8_t { read, write };

/// The first `bytes` of an open file, which may then be closed. Null, with `errno` set, if it cannot be
/// mapped. `loss` is the message for a page that turns out not to be there.
std::shared_ptr<void> map_file(int descriptor, std::size_t bytes, Access access, std::string loss);

/// Gives a new file, which is mapped at `pages`, its length and its blocks, so that writing there finds no
/// disk full. Returns 0 or an error number.
int reserve_space(int descriptor, void* pages, std::size_t bytes);

/// A thread that touches a lost page cannot go on, so it calls `give_up`, which must end the process.
void on_lost_page(std::function<void(const Error&)> give_up);

}  // namespace bridle::cli
