// The files that give a job its inputs.
#pragma once

#include <bridle/bridle.hpp>

#include <filesystem>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "call.hpp"
#include "csv/table.hpp"
#include "files/npy.hpp"
#include "files/scratch.hpp"

namespace bridle::cli {

/// One array that a job needs.
struct Input {
  std::string name;              ///< A Field's.
  std::optional<DataType> type;  ///< Without one, the file decides.
  Shape item_shape;
  bool is_inout = false;
};

/// The arrays that results are written in, by Field.
using Places = std::map<std::string, StoredArray>;

/// Used in three steps: `add` each input, `open`, and `load` once the job has been admitted.
class Inputs {
 public:
  explicit Inputs(FileOptions options) : options_(std::move(options)) {}

  bool has(const std::string& name) const { return names_.contains(name); }

  /// The file is given for `bound_to`: the input, or a record that holds it.
  void add(const Input& input, const std::string& bound_to, const std::string& path);

  /// From the columns of --table, if there is one.
  void add_from_table(const Input& input, bool may_be_absent);

  /// For a name that was given but is not needed, so that its options are not taken for mistakes.
  void pass_over(const std::string& name);

  /// Each throws if --table, or an option for a column, has no input to apply to.
  void refuse_idle_table() const;
  void refuse_idle_options() const;

  /// Gives `arguments` a view of each input's type and shape. It may not be read before `load`.
  void open(Arguments& arguments);

  /// Replaces each view that the kernel cannot read where it lies with one of a copy that it can. The library
  /// would do so for a .npy file too, but in memory. An inout that has a place is read into that.
  void load(Arguments& arguments, unsigned threads, const Scratch& scratch, const Places& places);

  /// Throws `io_error` if a file that the job reads where it lies has been cut short.
  void require_whole() const;

  /// Throws if `fields` replaced a file of inputs that holds more than they do.
  void refuse_to_lose(const std::string& name, const std::vector<Field>& fields, const Estimate& estimate,
                      const std::filesystem::path& file) const;

  /// `load` may add to them.
  std::vector<std::string> warnings() const;

 private:
  struct FromNpy {
    DataType type;
    std::shared_ptr<const NpyFile> file;
    std::string bound_to;
  };
  struct FromPng {
    DataType type;
    std::unique_ptr<const MappedFile> file;
  };

  void add_npy(const Input& input, const std::string& bound_to, const std::string& path);
  void add_png(const Input& input, const std::string& bound_to, const std::string& path);
  TableInput& add_to_table(const Input& input, const std::string& bound_to, const std::string& path);
  const std::string* option_for(const std::vector<Binding>& bindings, const std::vector<std::string>& names);
  void refuse_unused(std::string_view option, const std::vector<Binding>& bindings) const;

  FileOptions options_;
  std::set<std::string> names_;
  std::set<const Binding*> used_;
  std::map<std::string, ArrayView> views_;
  std::map<std::string, FromNpy> npy_;
  std::shared_ptr<const NpyFile> last_npy_;  ///< A record's fields share it.
  std::map<std::string, FromPng> png_;
  std::map<std::string, std::vector<TableInput>> wanted_;  ///< By path, so that a table is read once.
  std::list<Table> tables_;
  std::vector<StoredArray> copies_;
  std::vector<std::string> warnings_;  ///< Of the tables that have been read and closed.
};

}  // namespace bridle::cli
