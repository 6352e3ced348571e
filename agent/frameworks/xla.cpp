#include "base/paths.hpp"
#include "base/version.hpp"
#include "binary/library_file.hpp"
#include "frameworks/framework.hpp"

namespace gpuvigil {

Compiler find_compiler(const Inspection& inspection, const Strings& roots) {
  const StringMap& variables = inspection.snapshot.variables.values;
  Compiler compiler{
      .roots = {
          trim(before(after(value_of(variables, "XLA_FLAGS"), "--xla_gpu_cuda_data_dir="), " "), "\"'")}};
  for (const std::string& root : roots) add_once(compiler.roots, root);
  std::erase_if(compiler.roots, [](const std::string& root) { return !paths::is_absolute(root); });
  Strings programs;
  for (const std::string& root : compiler.roots) {
    const std::string libdevice = paths::join(root, "nvvm/libdevice/libdevice.10.bc");
    if (compiler.libdevice.empty() && inspection.disk.is_file(libdevice)) compiler.libdevice = libdevice;
    programs.push_back(paths::join(root, "bin"));
  }
  programs.push_back(value_of(variables, "PATH"));
  compiler.ptxas =
      inspection.disk.find_program("ptxas", paths::join_list(programs, inspection.snapshot.platform));
  const auto file = compiler.ptxas.empty() ? nullptr : open_binary(inspection.details, compiler.ptxas);
  for (const std::string& banner : file ? file->constants_with("compilation tools, release") : Strings()) {
    if (const Version version(after(banner, ", V")); !version.empty())
      compiler.ptxas_version = version.text(3);
  }
  return compiler;
}

}  // namespace gpuvigil
