#include "runtime/network/ucx_library.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <string>
#include <vector>

#include "runtime/error.hpp"

namespace tutti {
namespace {

constexpr unsigned oldest_minor_version = 13;
constexpr const char* advice = "Install UCX 1.13 or later (apt-get install libucx0), or add it to LD_LIBRARY_PATH";

/// UCX reads these while it loads, and only from the environment.
constexpr std::array quiet_settings = {"UCX_HANDLE_ERRORS=none", "UCX_DEBUG_SIGNO=0", "UCX_MEM_EVENTS=no"};

/// setenv may free the array that another thread's getenv is reading, so this lends the process a longer copy.
void* open_quietly() {
  static auto& lent = *new std::vector<char*>;  // Such a reader may hold it at any later time.
  char** const original = environ;
  std::vector<std::string> added;
  lent.clear();
  for (char** entry = original; entry != nullptr && *entry != nullptr; ++entry) lent.push_back(*entry);
  for (const std::string_view setting : quiet_settings) {
    const std::string name(setting.substr(0, setting.find('=')));
    if (std::getenv(name.c_str()) != nullptr) continue;
    added.push_back(name);
    lent.push_back(const_cast<char*>(setting.data()));
  }
  lent.push_back(nullptr);

  environ = lent.data();
  void* library = dlopen("libucp.so.0", RTLD_NOW | RTLD_LOCAL);
  for (const std::string& name : added) unsetenv(name.c_str());
  char** now = environ;
  char** before = original;
  while (before != nullptr && *before != nullptr && *now == *before) ++now, ++before;
  const bool changed_meanwhile = *now != nullptr || (before != nullptr && *before != nullptr);
  if (!changed_meanwhile && environ == lent.data()) environ = original;
  return library;
}

UcxLibrary load() {
  void* library = open_quietly();
  if (library == nullptr)
    throw RuntimeError(ncclSystemError, "ranks on other nodes need UCX: {}. {}", dlerror(), advice);
  const auto find = [&](const char* name) {
    void* function = dlsym(library, name);
    if (function == nullptr) throw RuntimeError(ncclSystemError, "libucp.so.0 lacks {}. {}", name, advice);
    return function;
  };
  UcxLibrary found;
#define TUTTI_FIND(name) found.name = reinterpret_cast<decltype(found.name)>(find(#name));
  TUTTI_UCX_FUNCTIONS(TUTTI_FIND)
#undef TUTTI_FIND
  unsigned major = 0;
  unsigned release = 0;
  found.ucp_get_version(&major, &found.minor_version, &release);
  if (major == 1 && found.minor_version < oldest_minor_version) {
    throw RuntimeError(ncclSystemError, "UCX 1.{} is too old. {}", found.minor_version, advice);
  }
  return found;
}

}  // namespace

const UcxLibrary& ucx() {
  static const UcxLibrary library = load();
  return library;
}

}  // namespace tutti
