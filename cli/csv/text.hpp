// The characters of a table, in whatever encoding it was saved.
#pragma once

#include <string>
#include <string_view>

#include "files/input_file.hpp"

namespace bridle::cli {

/// A file's text without its byte order mark. UTF-16 and UTF-32 become UTF-8; other bytes stay where they
/// lie.
class TableText {
 public:
  explicit TableText(std::string path);

  const MappedFile& file() const { return file_; }
  std::string_view text() const { return text_; }

 private:
  MappedFile file_;
  std::string decoded_;
  std::string_view text_;
};

/// A cell's text in UTF-8, with doubled quotes single and any run of white space as one space, or none at the
/// ends. Bytes that are not UTF-8 are read as Windows-1252.
std::string clean_text(std::string_view cell);

/// Of clean text. It knows the letters of Latin-1.
std::string lower_case(std::string text);

/// Clean text in backticks, and short.
std::string cited(std::string_view text);

}  // namespace bridle::cli
