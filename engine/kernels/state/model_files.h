#pragma once

#include "engine/graph/basics/job.h"
#include "engine/kernels/resources.h"

#include <memory>
#include <string>

namespace jitscope {
class Checkpoint;
struct Model;
} // namespace jitscope

/// The only way in which an op reaches the file system: by reading inside the model's folder.
namespace jitscope::kernels {

/// Lets ops read the files that ModelFolder takes for the model's. Until then they may read nothing.
void shareModelFolder(Resources& resources, const Model& model);
/// Lets the restore ops use the checkpoint that came with the model, by its prefix.
void shareCheckpoint(Resources& resources, std::shared_ptr<const Checkpoint> checkpoint);

/// A relative path starts at the model's folder. Throws an Error for a file that is not the model's.
std::string readModelFile(const Resources& resources, const std::string& path, const Job& job);

} // namespace jitscope::kernels
