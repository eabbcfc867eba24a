// Formulas as C functions, for driver.py.
#include <bridle/formula.hpp>

#include <exception>
#include <optional>
#include <string>

namespace {

struct CArray {
  const char* name;
  void* data;
  int type;
  int rank;
  const std::int64_t* shape;
  const std::int64_t* strides;
  bool byte_swapped;
};

struct CReply {
  const char* status;
  const char* message;
  const char* device;
  std::uint64_t work;
  CArray result;
};

struct Session {
  bridle::Runtime runtime;
  std::string text;
  std::optional<bridle::Formula> formula;
  bridle::Report report;
  std::string status;
  std::string message;
};

template <class View>
View view_of(const CArray& array) {
  return {array.data,
          static_cast<bridle::DataType>(array.type),
          {array.shape, array.shape + array.rank},
          {array.strides, array.strides + array.rank},
          array.byte_swapped};
}

}  // namespace

extern "C" {

BRIDLE_API void* open_session() { return new Session; }

/// The array with no name is for the result. The reply lasts until the next call, and the formula is kept
/// while its text stays the same.
BRIDLE_API CReply run_formula(void* handle, const char* text, std::size_t length, const CArray* arrays,
                              std::size_t count, const char* device, unsigned threads, bool is_trusted) {
  Session& session = *static_cast<Session*>(handle);
  session.report = {};
  try {
    bridle::Arguments values;
    for (const CArray& array : std::span(arrays, count)) {
      if (array.name == nullptr) {
        values.outputs["result"] = view_of<bridle::MutableView>(array);
      } else {
        values.inputs[array.name] = view_of<bridle::ArrayView>(array);
      }
    }
    if (const std::string_view wanted(text, length); !session.formula || session.text != wanted) {
      session.formula = bridle::Formula(wanted);
      session.text = wanted;
    }
    session.report = session.formula->run(session.runtime, values,
                                          {.device = device,
                                           .threads = threads,
                                           .origin = is_trusted ? bridle::Origin::host : bridle::Origin::ai});
  } catch (const bridle::Error& error) {
    session.status = name(error.status());
    session.message = describe(error);
    return {session.status.c_str(), session.message.c_str()};
  } catch (const std::exception& error) {
    session.message = error.what();
    return {"internal_error", session.message.c_str()};
  }
  CReply reply{"ok", "", session.report.device.c_str(), session.report.work};
  for (const auto& [name, array] : session.report.results) {
    reply.result = {name.c_str(), array.data(), static_cast<int>(array.type()),
                    static_cast<int>(array.shape().size()), array.shape().data()};
  }
  return reply;
}
}
