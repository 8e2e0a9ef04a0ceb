#pragma once

#include "engine/formats/model.h"

#include <filesystem>
#include <vector>

/// What an export copies besides the graph. Listing throws a File error that names a link which leads out of the model.
namespace jitscope {

struct Belonging {
    /// A file or a folder, with links resolved.
    std::filesystem::path source;
    /// Its path in the export.
    std::filesystem::path name;
};

/// Under their names in a SavedModel, each folder before what it holds.
std::vector<Belonging> savedModelBelongings(const Model& model, const StoredGraph& stored, bool withFingerprint);
/// The files of the model's checkpoint that exist, named after `prefix`, the index last.
std::vector<Belonging> checkpointBelongings(const Model& model, const std::filesystem::path& prefix);

/// Of a folder, only the folder is made.
void copyBelonging(const Belonging& belonging, const std::filesystem::path& to);

/// Variables and assets are not kept in memory. Throws a File error if those on disk no longer belong to the graph.
void checkBelongingsAreIntact(const Model& model, const StoredGraph& stored);

} // namespace jitscope
