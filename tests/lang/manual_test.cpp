#include "lang/builtins.hpp"
#include "lang/helpers.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <sstream>

namespace bridle::test {
namespace {

std::string contents(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(BRIDLE_SOURCE_DIR "/" + path).rdbuf();
  return text.str();
}

TEST(Manual, EachExampleCompiles) {
  for (const char* page : {"docs/language.md", "README.md"}) {
    const std::string text = contents(page);
    const std::string fence = "```bridle\n";
    ASSERT_NE(text.find(fence), std::string::npos) << page;
    for (std::size_t at = text.find(fence); at != std::string::npos; at = text.find(fence, at)) {
      at += fence.size();
      const std::optional<Error> error = refusal_of(text.substr(at, text.find("```", at) - at));
      EXPECT_FALSE(error) << page << ": " << error->what();
    }
  }
}

bool is_listed_at(const std::string& manual, unsigned price, std::string_view name) {
  std::istringstream lines(manual);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("| " + std::to_string(price) + " |")) continue;
    std::ranges::replace_if(line, [](char c) { return c == '`' || c == ',' || c == ';'; }, ' ');
    if (line.find(" " + std::string(name) + " ") != std::string::npos) return true;
  }
  return false;
}

TEST(Manual, GivesEachFunctionsPrice) {
  const std::string manual = contents("docs/language.md");
  for (const lang::Builtin& builtin : lang::builtins()) {
    if (builtin.library_only || builtin.signature == lang::Signature::cast ||
        std::isalpha(builtin.name[0]) == 0)
      continue;
    for (const lang::Implementation& how : {builtin.on_integers, builtin.on_floats}) {
      if (!how.op && how.function.empty()) continue;
      EXPECT_TRUE(is_listed_at(manual, how.price, builtin.name)) << builtin.name << " at " << how.price;
    }
  }
}

}  // namespace
}  // namespace bridle::test
