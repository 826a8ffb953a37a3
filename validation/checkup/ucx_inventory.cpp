#include "validation/checkup/machine.hpp"

#ifdef TUTTI_HAS_UCX
#include <dlfcn.h>

#include <cstdio>
#include <set>
#include <sstream>

#include "runtime/error.hpp"
#include "runtime/network/ucx_library.hpp"
#endif

namespace tutti::checkup {

#ifdef TUTTI_HAS_UCX

namespace {

/// UCX lists a context's transports only in print.
std::string description_of(ucp_context_h context) {
  const std::unique_ptr<void, int (*)(void*)> library(dlopen("libucp.so.0", RTLD_NOW | RTLD_NOLOAD), dlclose);
  const auto print =
      reinterpret_cast<decltype(&ucp_context_print_info)>(dlsym(library.get(), "ucp_context_print_info"));
  std::string text(1 << 16, '\0');
  const std::unique_ptr<FILE, int (*)(FILE*)> stream(fmemopen(text.data(), text.size() - 1, "w"), fclose);
  if (print == nullptr || !stream) throw RuntimeError(ncclSystemError, "UCX does not list its transports");
  print(context, stream.get());
  fflush(stream.get());
  return text.substr(0, text.find('\0'));
}

/// From lines such as "#  resource 1  :  md 1  dev 1  flags -- tcp/eth0".
std::vector<std::string> transports_in(const std::string& description) {
  std::set<std::string> names;
  std::istringstream lines(description);
  for (std::string line; std::getline(lines, line);) {
    if (line.find(" resource ") == std::string::npos) continue;
    const std::string last_word = line.substr(line.rfind(' ') + 1);
    names.insert(last_word.substr(0, last_word.find('/')));
  }
  return {names.begin(), names.end()};
}

}  // namespace

// Only a worker opens sockets, and this makes none.
UcxInventory find_ucx() {
  UcxInventory found;
  try {
    unsigned major = 0;
    unsigned minor = 0;
    unsigned release = 0;
    ucx().ucp_get_version(&major, &minor, &release);
    found.version = fmt::format("{}.{}.{}", major, minor, release);

    ucp_params_t params{};
    params.field_mask = UCP_PARAM_FIELD_FEATURES;
    params.features = UCP_FEATURE_AM;
    ucp_context_h context = nullptr;
    const ucs_status_t status = ucx().ucp_init_version(UCP_API_MAJOR, UCP_API_MINOR, &params, nullptr, &context);
    if (status != UCS_OK) throw RuntimeError(ncclSystemError, "it cannot start: {}", ucx().ucs_status_string(status));
    const std::unique_ptr<ucp_context, void (*)(ucp_context_h)> owner(context, ucx().ucp_cleanup);
    found.transports = transports_in(description_of(context));
  } catch (const RuntimeError& error) {
    found.failure = error.what();
  }
  return found;
}

#else

UcxInventory find_ucx() {
  return {.failure = "ranks on other nodes need UCX, which this build lacks. Install libucx-dev and build again"};
}

#endif

}  // namespace tutti::checkup
