#include "os/linux/hardware.hpp"

#include "base/paths.hpp"

namespace gpuvigil::os {

bool is_usable_gpu(Disk& disk, const std::string& device) {
  const bool nvidia_display =
      trim(disk.text(device + "/vendor")) == "0x10de" && disk.text(device + "/class").starts_with("0x03");
  // A card that is set aside for a virtual machine is not this machine's to use.
  return nvidia_display && paths::name(disk.real_path(device + "/driver")) != "vfio-pci";
}

Hardware linux_hardware(Disk& disk) {
  const auto is_there = [&](const std::string& path) { return disk.stat(path).kind != FileKind::Absent; };
  Hardware hardware{
      .kernel_driver = trim(disk.text("/sys/module/nvidia/version")),
      .wsl = is_there("/dev/dxg"),
      .profiling_restricted =
          field_of(disk.text("/proc/driver/nvidia/params"), "RmProfilingAdminOnly", ':') == "1",
      .container = std::ranges::any_of(
          Strings{"/.dockerenv", "/run/.containerenv", "/run/secrets/kubernetes.io"}, is_there)};
  // A container sees the host's bus, whatever it was given.
  const bool on_bus = std::ranges::any_of(disk.glob("/sys/bus/pci/devices", "*"),
                                          [&](const std::string& each) { return is_usable_gpu(disk, each); });
  hardware.gpu_withheld = on_bus && hardware.container && !is_there("/dev/nvidiactl");
  // Under WSL 2 there is no card on the bus. Windows lends its driver's files, and a container gets only
  // those of the driver store.
  const bool is_lent =
      hardware.wsl && (disk.is_file("/usr/lib/wsl/lib/libcuda.so.1") ||
                       (hardware.container && !disk.glob("/usr/lib/wsl/drivers", "nv*").empty()));
  hardware.has_gpu = is_lent || (on_bus && !hardware.gpu_withheld);
  for (const char* tool : {"mkinitcpio", "dracut", "update-initramfs"}) {
    if (!hardware.container && !disk.find_program(tool, "/usr/sbin:/usr/bin:/sbin").empty())
      hardware.initramfs_tool = tool;
  }
  return hardware;
}

}  // namespace gpuvigil::os
