#include "app/model_options.h"

#include "app/output.h"
#include "engine/graph/text.h"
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
    arguments.add("--xla-flags", m_xlaFlags,
                  "A TF_XLA_FLAGS value. Default: none if the graph has jit scopes, else auto-clustering");
    arguments.add("--set-jit", m_setJit, "As under tf.config.optimizer.set_jit(True)");
    arguments.add("--disable-optimizer", m_disabledOptimizers, "As under set_experimental_options({NAME: False})");
    arguments.add("--onednn", m_onednn, "As under TF_ENABLE_ONEDNN_OPTS=1");
    arguments.add("--passes", m_passes, "A subset of lower,optimize,clone,scope,mark,decluster");
    arguments.addChoice("--rules", m_rules, {"2.19", "legacy"}, "Whose clustering rules to follow");
    arguments.addChoice("--loader", m_loader, {"function", "session"}, "How TensorFlow will load the model");
    arguments.addChoice("--target", m_target, {"cpu", "gpu"}, "Where nodes without a device go");
    arguments.add("--scopes", m_scopes, "A project file to apply");
    arguments.add("--no-preserve", m_noPreserve, "Let Grappler rewrite painted ops");
    arguments.add("--graph", m_graph, "Which graph of the file, by the label that info prints");
    arguments.add("--signature", m_signature, "The signature to run");
    arguments.add("--function", m_function, "The library function to run");
    arguments.add("--ops", m_ops, "An OpList file of custom ops");
    arguments.add("--feed", m_feeds, "NAME=FILE.npy, where NAME is a signature key or a tensor");
    arguments.add("--fetch", m_fetches, "[NAME=]TENSOR to compute");
    arguments.add("--run", m_targets, "A node to run for its effects");
    arguments.add("--recorded", m_recorded, "Show the clusters that a dump records instead of predicting them");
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
