#pragma once

#include "app/command.h"
#include "engine/formats/model.h"
#include "engine/scopes/project.h"

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace jitscope {

inline constexpr const char* modelHelp = "A model file or folder, or a project file";

struct OpenedModel {
    std::shared_ptr<const Model> model;
    Project project;
};

/// The options that every command shares: what to run and how TensorFlow is set up.
class ModelOptions {
public:
    void declare(Arguments& arguments);

    /// Opens a model or a project file, applies --scopes, then the other options. Warnings go to stderr.
    [[nodiscard]] OpenedModel open(const std::filesystem::path& path) const;
    /// Overrides the settings that were given on the command line.
    void applyTo(Settings& settings) const;
    [[nodiscard]] const std::string& scopesFile() const { return m_scopes; }

    struct Feed {
        std::string name;
        /// Empty when only the name was given.
        std::filesystem::path file;
    };
    [[nodiscard]] std::vector<Feed> feeds() const;

private:
    std::optional<std::string> m_xlaFlags;
    std::optional<std::string> m_passes;
    std::string m_scopes;
    std::string m_ops;
    std::string m_rules;
    std::string m_loader;
    std::string m_target;
    std::string m_graph;
    std::string m_signature;
    std::string m_function;
    std::vector<std::string> m_disabledOptimizers;
    std::vector<std::string> m_feeds;
    std::vector<std::string> m_fetches;
    std::vector<std::string> m_targets;
    bool m_setJit = false;
    bool m_onednn = false;
    bool m_recorded = false;
    bool m_noPreserve = false;
};

} // namespace jitscope
