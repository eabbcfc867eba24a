#include "backend/llvm/jit.hpp"

#include "base/failure.hpp"

#include <llvm/ExecutionEngine/Orc/ExecutorProcessControl.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>

#include <atomic>
#include <utility>

namespace bridle::cpu {
namespace {

namespace orc = llvm::orc;

void require(llvm::Error error) {
  if (error)
    fail(Status::device_error, "native code could not be loaded: {}", llvm::toString(std::move(error)));
}

template <class T>
T require(llvm::Expected<T> value) {
  require(value.takeError());
  return std::move(*value);
}

}  // namespace

struct Jit::Session {
  Session()
      : session(require(orc::SelfExecutorProcessControl::Create(
            nullptr, std::make_unique<orc::InPlaceTaskDispatcher>()))),
        linker(session) {
    // A failure also comes back from the look-up, and the library prints nothing.
    session.setErrorReporter([](llvm::Error error) { llvm::consumeError(std::move(error)); });
  }
  ~Session() { llvm::consumeError(session.endSession()); }

  orc::ExecutionSession session;
  orc::ObjectLinkingLayer linker;
  std::atomic<std::uint64_t> libraries = 0;
};

Jit::Jit() : session_(std::make_shared<Session>()) {}

LinkedCode Jit::link(const std::string& object) {
  struct Lifetime {
    std::shared_ptr<Session> owner;
    orc::JITDylib& library;

    explicit Lifetime(std::shared_ptr<Session> session)
        : owner(std::move(session)),
          library(owner->session.createBareJITDylib(std::to_string(owner->libraries++))) {}
    ~Lifetime() {
      llvm::consumeError(owner->session.removeJITDylib(library));
      owner->session.getSymbolStringPool()->clearDeadEntries();
    }
  };
  const auto lifetime = std::make_shared<Lifetime>(session_);
  require(session_->linker.add(lifetime->library, llvm::MemoryBuffer::getMemBufferCopy(object)));
  return {require(session_->session.lookup({&lifetime->library}, symbol)).getAddress().toPtr<Entry>(),
          lifetime};
}

}  // namespace bridle::cpu
