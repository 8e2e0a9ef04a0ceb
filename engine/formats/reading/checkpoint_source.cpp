#include "engine/formats/reading/checkpoint_source.h"

#include "engine/formats/disk/files.h"
#include "engine/graph/basics/text.h"

#include <algorithm>
#include <charconv>

namespace jitscope {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

/// A file of a checkpoint whose prefix is SERIES or SERIES-STEP.
struct Saved {
    fs::path file;
    fs::path prefix;
    std::string series;
    std::optional<std::uint64_t> step;
};

Saved describe(const fs::path& prefix, const fs::path& file = {}) {
    const std::string name = prefix.filename();
    const std::size_t dash = name.rfind('-');
    const char* end = name.data() + name.size();
    std::uint64_t step = 0;
    if (dash != std::string::npos && name.back() != '-' && std::from_chars(&name[dash + 1], end, step).ptr == end) {
        return {file, prefix, name.substr(0, dash), step};
    }
    return {file, prefix, name, std::nullopt};
}

/// The highest step first.
std::vector<Saved> savedAs(std::string_view extension, const Paths& entries) {
    std::vector<Saved> found;
    for (const fs::path& file : entries) {
        if (extensionOf(extensionOf(file) == ".gz" ? file.stem() : file) == extension && isFile(file)) {
            found.push_back(describe(withoutExtension(file), file));
        }
    }
    std::ranges::stable_sort(found, std::greater(), &Saved::step);
    return found;
}

const Saved* named(const std::optional<fs::path>& prefix, const std::vector<Saved>& all) {
    const auto found = std::ranges::find_if(
        all, [&](const Saved& saved) { return prefix && saved.prefix.filename() == prefix->filename(); });
    return found == all.end() ? nullptr : &*found;
}

/// Its own, or the last one that its series saved before it, or the first one after it. Weights of another series,
/// such as "best", take the folder's graph if only one series has any.
const Saved* graphFor(const Saved& weights, const std::vector<Saved>& metas) {
    if (const Saved* own = named(weights.prefix, metas)) {
        return own;
    }
    const Saved* found = nullptr;
    for (const Saved& meta : metas) {
        if (meta.series == weights.series && (found == nullptr || (weights.step && found->step > weights.step))) {
            found = &meta;
        }
    }
    const auto isOfFirst = [&](const Saved& meta) { return meta.series == metas.front().series; };
    return found == nullptr && !metas.empty() && std::ranges::all_of(metas, isOfFirst) ? &metas.front() : found;
}

ModelSource paired(const Saved& meta, const fs::path& prefix) {
    if (meta.prefix.filename() == prefix.filename()) {
        return {.files = {meta.file}};
    }
    return {.files = {meta.file},
            .checkpoint = prefix,
            .remark = concat("The graph is that of ", meta.file.filename().native(),
                             ", and the variables are those of ", prefix.filename().native(), '.')};
}

} // namespace

std::optional<ModelSource> pairCheckpoint(const fs::path& prefix, const Paths& entries) {
    const std::vector<Saved> metas = savedAs(".meta", entries);
    const Saved* meta = graphFor(describe(prefix), metas);
    return meta != nullptr ? std::optional(paired(*meta, prefix)) : std::nullopt;
}

std::optional<ModelSource> chooseCheckpoint(const std::optional<fs::path>& latest, const Paths& entries) {
    const std::vector<Saved> metas = savedAs(".meta", entries);
    if (metas.empty()) {
        return std::nullopt;
    }
    const std::vector<Saved> indexes = savedAs(".index", entries);
    const Saved* stated = named(latest, indexes) != nullptr ? named(latest, indexes) : named(latest, metas);
    const auto withGraph = std::ranges::find_if(
        indexes, [&](const Saved& index) { return std::ranges::count(metas, index.series, &Saved::series) > 0; });
    const Saved& highest = withGraph != indexes.end() ? *withGraph : metas.front();
    const fs::path& prefix = stated != nullptr ? stated->prefix : highest.prefix;
    std::optional<ModelSource> source = pairCheckpoint(prefix, entries);
    if (!source) {
        throw fileError(prefix, "this latest checkpoint has no .meta file, and those beside it are of several models; "
                                "open one of them, or copy the right one to this name");
    }
    if (const std::size_t count = std::max(indexes.size(), metas.size()); count > 1) {
        source->remark =
            trimmed(concat("Of ", counted(count, "checkpoint"), ", the latest, ", prefix.filename().native(),
                           ", was read; open another by its prefix. ", source->remark));
    }
    if (latest && stated == nullptr) {
        source->warning = concat("The file 'checkpoint' names ", latest->filename().native(), ", which is missing, so ",
                                 prefix.filename().native(), " was read.");
    }
    return source;
}

ModelSource pairMetaGraph(const fs::path& meta, const std::optional<fs::path>& latest, const Paths& entries) {
    const Saved graph = describe(withoutExtension(meta), meta);
    std::vector<Saved> indexes = savedAs(".index", entries);
    std::erase_if(indexes, [&](const Saved& index) { return index.series != graph.series; });
    if (graph.step || indexes.empty() || named(graph.prefix, indexes) != nullptr) {
        return {.files = {meta}};
    }
    const Saved* stated = named(latest, indexes);
    return paired(graph, stated != nullptr ? stated->prefix : indexes.front().prefix);
}

} // namespace jitscope
