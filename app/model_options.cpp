#include "app/model_options.h"

#include "app/output.h"
#include "engine/graph/basics/text.h"
#include "engine/prepare/prepare.h"
#include "engine/scopes/project_file.h"

#include <algorithm>

namespace jitscope {
namespace {

void setIfGiven(std::string& setting, const std::string& given) {
    if (!given.empty()) {
        setting = given;
    }
}

} // namespace

void ModelOptions::declare(Arguments& arguments) {
    arguments.startGroup("What to analyse");
    arguments.add("--graph LABEL", m_graph, "Which graph of the file, by the label that info prints");
    arguments.add("--signature NAME", m_signature, "The signature to run");
    arguments.add("--function NAME", m_function, "The library function to run");
    arguments.add("--feed NAME[=FILE]", m_feeds, "An input, by signature key or tensor, and a .npy file of its value");
    arguments.add("--fetch [NAME=]TENSOR", m_fetches, "A tensor to compute");
    arguments.add("--run NODE", m_targets, "A node to run for its effects");
    arguments.add("--ops FILE", m_ops, "An OpList of custom ops");
    arguments.add("--scopes FILE", m_scopes, "A project file to apply");
    arguments.add("--no-preserve", m_noPreserve, "Let Grappler rewrite painted ops");
    arguments.add("--recorded", m_recorded, "Show the clusters that a dump records instead of predicting them");

    arguments.startGroup("How TensorFlow is set up");
    arguments.add("--xla-flags FLAGS", m_xlaFlags,
                  "A TF_XLA_FLAGS value. Default: none if the graph has jit scopes, else auto-clustering");
    arguments.add("--set-jit", m_setJit, "As under tf.config.optimizer.set_jit(True)");
    arguments.add("--disable-optimizer NAME", m_disabledOptimizers, "As under set_experimental_options({NAME: False})");
    arguments.suggest("--disable-optimizer", {optimizerNames().begin(), optimizerNames().end()});
    arguments.add("--onednn", m_onednn, "As under TF_ENABLE_ONEDNN_OPTS=1");
    arguments.addChoice("--loader", m_loader, {"function", "session"},
                        "How TensorFlow will load the model. Default: function for a TF2 SavedModel");
    arguments.addChoice("--target", m_target, {"cpu", "gpu"}, "Where nodes without a device go. Default: cpu");
    arguments.addChoice("--rules", m_rules, {"2.19", "legacy"}, "Whose clustering rules to follow. Default: 2.19");
    arguments.add("--passes LIST", m_passes, concat("Run only some of ", join(Passes::all().names(), ",")));
    arguments.suggest("--passes", Passes::all().names());
    arguments.startGroup({});
}

std::vector<ModelOptions::Feed> ModelOptions::feeds() const {
    std::vector<Feed> result;
    for (const std::string& feed : m_feeds) {
        const std::size_t equals = feed.find('=');
        result.push_back({feed.substr(0, equals), equals == std::string::npos ? "" : feed.substr(equals + 1)});
    }
    return result;
}

void ModelOptions::applyTo(Settings& settings) const {
    if (m_xlaFlags) {
        settings.xlaFlags = m_xlaFlags;
    }
    if (m_passes) {
        settings.passes = Passes::parse(*m_passes);
    }
    if (!m_rules.empty()) {
        settings.rules = m_rules == "legacy" ? Rules::Legacy : Rules::Current;
    }
    if (!m_target.empty()) {
        settings.target = m_target == "gpu" ? Target::Gpu : Target::Cpu;
    }
    settings.setJit |= m_setJit;
    settings.onednn |= m_onednn;
    settings.showRecordedClusters |= m_recorded;
    settings.preservePaint &= !m_noPreserve;
    settings.disabledOptimizers.insert(m_disabledOptimizers.begin(), m_disabledOptimizers.end());
    setIfGiven(settings.opsFile, m_ops);

    EntryRequest& entry = settings.entry;
    if (!m_signature.empty() || !m_function.empty() || !m_fetches.empty() || !m_targets.empty()) {
        // A new choice of entry replaces the project's; mixing the two would ask for something neither meant.
        entry = {.graph = entry.graph,
                 .signature = m_signature,
                 .function = m_function,
                 .loader = entry.loader,
                 .targets = m_targets};
    }
    setIfGiven(entry.graph, m_graph);
    if (!m_loader.empty()) {
        entry.loader = m_loader == "function" ? Loader::Function : Loader::Session;
    }
    if (!m_feeds.empty()) {
        entry.feeds.clear();
    }
    for (const Feed& feed : feeds()) {
        entry.feeds.push_back(feed.name);
    }
    for (const std::string& fetch : m_fetches) {
        const std::size_t equals = fetch.find('=');
        entry.fetches.push_back(equals == std::string::npos ? Fetch{.tensor = fetch}
                                                            : Fetch{fetch.substr(0, equals), fetch.substr(equals + 1)});
    }
}

OpenedModel ModelOptions::open(const std::filesystem::path& path) const {
    std::optional<ProjectFile> scopes;
    ReadOptions options{.opsFile = m_ops};
    if (!m_scopes.empty()) {
        scopes = loadProject(m_scopes);
        options.opsFile = m_ops.empty() ? scopes->project.settings.opsFile : m_ops;
    }
    OpenedProject opened = openModelOrProject(path, options);
    if (scopes) {
        scopes->project.settings.opsFile = opened.project.settings.opsFile;
        opened.project = std::move(scopes->project);
        opened.warnings = std::move(scopes->warnings);
    }
    std::ranges::for_each(opened.warnings, printWarning);
    applyTo(opened.project.settings);
    return {.model = std::move(opened.model), .project = std::move(opened.project)};
}

} // namespace jitscope
