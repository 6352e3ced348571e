#include "installers/origin.hpp"

#include <charconv>
#include "base/paths.hpp"
#include "model/json.hpp"

namespace gpuvigil {

Origin origin_of(os::Disk& disk, const std::string& record) {
  const Json json = parse_object(disk.text(record + "/direct_url.json"));
  const auto text = [&](const char* pointer) {
    const Json found = json.value(Json::json_pointer(pointer), Json());
    return found.is_string() ? found.get<std::string>() : "";
  };
  Origin origin{OriginKind::Url, text("/url")};
  if (origin.location.empty()) return {};
  if (!text("/vcs_info/vcs").empty())
    origin = {OriginKind::Vcs,
              text("/vcs_info/vcs") + "+" + origin.location + "@" + text("/vcs_info/commit_id")};
  if (!text("/subdirectory").empty()) origin.location += "#subdirectory=" + text("/subdirectory");
  if (json.value(Json::json_pointer("/dir_info/editable"), Json()) == true)
    origin.kind = OriginKind::Editable;
  return origin;
}

Origin without_secrets(Origin origin) {
  if (!contains(origin.location, "://")) return origin;
  const std::string rest = before(after(origin.location, "://"), "?");
  const std::string authority = before(rest, "/");
  std::string path = rest.substr(authority.size());
  if (contains(path, "/t/") && origin.kind == OriginKind::Channel)  // conda's tokens follow /t/.
    path = before(path, "/t/") + "/" + after(after(path, "/t/"), "/");
  // In git+ssh://git@host the name is no secret, and is needed.
  const std::string scheme = before(origin.location, "://");
  const bool keeps_name = scheme.ends_with("ssh") && !contains(before(authority, "@"), ":");
  origin.location =
      scheme + "://" + (keeps_name ? authority : authority.substr(authority.rfind('@') + 1)) + path;
  return origin;
}

Requirement requirement_for(const Package& package) {
  if (package.origin.kind == OriginKind::Editable) return {package.origin.location};
  return {package.name,
          package.origin.is_direct() ? " @ " + package.origin.location : "==" + package.version};
}

std::string path_of_address(const std::string& address) {
  const std::string encoded = before(after(address, "file://"), "#");
  std::string path;
  for (size_t i = 0; i < encoded.size(); ++i) {
    int byte = 0;
    const bool escaped = encoded[i] == '%' && i + 2 < encoded.size() &&
                         std::from_chars(&encoded[i + 1], &encoded[i + 3], byte, 16).ptr == &encoded[i + 3];
    path += escaped ? static_cast<char>(byte) : encoded[i];
    i += escaped ? 2 : 0;
  }
  return !path.empty() && paths::is_windows(path.substr(1)) ? paths::tidy(path.substr(1)) : path;
}

}  // namespace gpuvigil
