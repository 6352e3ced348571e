#include "frameworks/tables.hpp"

#include "model/assets.hpp"
#include "model/json.hpp"

namespace gpuvigil {

std::string library_suffix(const std::string& component, const Version& cuda) {
  static const Json table = parse_object(asset("schema/tables/cuda.json"));
  std::string suffix = "{cuda}";
  for (const Json& generation : table.at("generations")) {
    if (cuda < Version(generation.value("from", ""))) break;
    suffix = generation.at("suffixes").value(before(component, "Lt"), "{cuda}");
  }
  return replace_all(replace_all(suffix, "{cuda}", cuda.text(2)), "{major}", cuda.text(1));
}

TestedBuild tested_build(const std::string& module, const Version& release) {
  const Version minor(release.text(2));
  for (const Json& row :
       parse_object(asset("schema/tables/" + module + ".json")).value("builds", Json::array())) {
    if (minor >= Version(row.value("from", "")) && minor <= Version(row.value("to", ""))) {
      return {row.value("cuda", ""), row.value("cudnn", "")};
    }
  }
  return {};
}

}  // namespace gpuvigil
