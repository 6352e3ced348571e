#pragma once

#include "model/snapshot.hpp"
#include "os/disk.hpp"

namespace gpuvigil {

/// The folders whose code an environment serves: the one that holds it, if that is a project, and those
/// `named`.
Strings find_projects(os::Disk& disk, const Snapshot& snapshot, const Strings& named);

struct SourceFile {
  std::string path;
  std::string project;
  std::string stamp;
};

struct ProjectFiles {
  std::vector<SourceFile> files;
  Messages left_out;
};

/// Differs once one of the files has been edited.
std::string digest_of(const ProjectFiles& project);

/// The scripts and notebooks of the projects, within the limits in docs/reference.md. Only the folders in
/// which one is, or is likely to appear, are read through `watched`.
ProjectFiles list_sources(os::Disk& disk, os::Disk& watched, const Strings& projects, bool by_agent);

}  // namespace gpuvigil
