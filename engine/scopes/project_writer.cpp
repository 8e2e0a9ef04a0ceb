// Writes the text of a project file. docs/project-file.md describes every key.

#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "engine/scopes/project_file.h"

#include <nlohmann/json.hpp>

namespace jitscope {
namespace {

using Json = nlohmann::json;
namespace fs = std::filesystem;

/// Defaults are left out, so that a file shows only what its user chose.
void setUnlessEmpty(Json& object, const char* key, Json value) {
    if (!value.empty() && value != "" && value != false) {
        object[key] = std::move(value);
    }
}

Json toJson(const std::set<FilePaint>& paints) {
    Json json;
    for (const FilePaint& paint : paints) {
        json.push_back({{"scope", paint.scope},
                        {"compile", paint.compile},
                        {"separate_compiled_gradients", paint.separateGradients}});
    }
    return json;
}

Json toJson(const Scope& scope, const Project& project) {
    const Scope* parent = project.findScope(scope.parent);
    const bool isConstant = isOneOf(scope.compileOps, {"True", "False"});
    Json json = {{"name", scope.name},
                 {"colour", scope.colour},
                 {"parent", parent == nullptr ? Json() : Json(parent->name)},
                 {"compile_ops", isConstant ? Json(scope.compileOps == "True") : Json(scope.compileOps)}};
    setUnlessEmpty(json, "separate_compiled_gradients", scope.separateGradients);
    setUnlessEmpty(json, "nodes", scope.prefixes);
    setUnlessEmpty(json, "patterns", scope.patterns);
    setUnlessEmpty(json, "painted", scope.nodes);
    setUnlessEmpty(json, "except", scope.exceptNodes);
    setUnlessEmpty(json, "from_model", toJson(scope.fromFile));
    return json;
}

Json toJson(const EntryRequest& entry) {
    Json json;
    setUnlessEmpty(json, "graph", entry.graph);
    setUnlessEmpty(json, "signature", entry.signature);
    setUnlessEmpty(json, "function", entry.function);
    if (entry.loader) {
        json["loader"] = entry.loader == Loader::Session ? "session" : "function";
    }
    setUnlessEmpty(json, "feeds", entry.feeds);
    setUnlessEmpty(json, "run", entry.targets);
    for (const Fetch& fetch : entry.fetches) {
        json["fetches"].push_back({{"tensor", fetch.tensor}});
        setUnlessEmpty(json["fetches"].back(), "name", fetch.name);
    }
    return json;
}

std::string relativePath(const fs::path& path, const fs::path& folder) {
    if (path.empty() || folder.empty()) {
        return path.generic_string();
    }
    const fs::path relative =
        fs::absolute(path).lexically_normal().lexically_proximate(fs::absolute(folder).lexically_normal());
    return relative.generic_string();
}

void writeSettings(Json& json, const Settings& settings, const fs::path& folder) {
    if (settings.xlaFlags) {
        json["xla_flags"] = *settings.xlaFlags;
    }
    if (settings.passes) {
        json["passes"] = settings.passes->names();
    }
    if (!settings.preservePaint) {
        json["preserve_paint"] = false;
    }
    json["target"] = settings.target == Target::Gpu ? "gpu" : "cpu";
    setUnlessEmpty(json, "rules", settings.rules == Rules::Legacy ? "legacy" : "");
    setUnlessEmpty(json, "set_jit", settings.setJit);
    setUnlessEmpty(json, "onednn", settings.onednn);
    setUnlessEmpty(json, "disabled_optimizers", settings.disabledOptimizers);
    setUnlessEmpty(json, "ops", relativePath(settings.opsFile, folder));
    setUnlessEmpty(json, "recorded_clusters", settings.showRecordedClusters);
    setUnlessEmpty(json, "entry", toJson(settings.entry));
}

} // namespace

std::string formatProject(const fs::path& model, const Project& project, const fs::path& folder) {
    Json json = {{"version", projectFormatVersion}, {"scopes", Json::array()}};
    setUnlessEmpty(json, "model", relativePath(model, folder));
    writeSettings(json, project.settings, folder);
    for (const Scope& scope : project.scopes) {
        json["scopes"].push_back(toJson(scope, project));
    }
    for (const CompileRegion& region : project.regions) {
        json["regions"].push_back({{"name", region.name}, {"nodes", region.nodes}});
    }
    setUnlessEmpty(json, "erased_scopes", toJson(project.erasedPaints));
    setUnlessEmpty(json, "excluded_ops", project.excludedOps);
    setUnlessEmpty(json, "overrides", project.overrides);
    setUnlessEmpty(json, "jit_compile", project.jitCompileCalls);
    setUnlessEmpty(json, "erased_nodes", project.erasedNodes);
    if (project.pathRoot) {
        json["names_start_in"] = *project.pathRoot;
    }
    try {
        return json.dump(2) + '\n';
    } catch (const Json::type_error&) {
        throw Error(Error::Kind::File, "a name or a path is not valid UTF-8, which a project file cannot hold");
    }
}

} // namespace jitscope
