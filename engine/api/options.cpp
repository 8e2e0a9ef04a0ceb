#include "engine/api/states.h"

namespace jitscope::api {
namespace {

/// Keeps how the model is loaded and fed, and forgets what was to be run.
EntryRequest& newEntry(Settings& settings) {
    EntryRequest& entry = settings.entry;
    return entry = {.graph = entry.graph, .loader = entry.loader, .feeds = entry.feeds};
}

} // namespace

Options::Options() : m_state(std::make_unique<State>()) {}
Options::Options(const Options& other) : m_state(std::make_unique<State>(*other.m_state)) {}
Options::~Options() = default;

Options& Options::operator=(const Options& other) {
    *m_state = *other.m_state;
    return *this;
}

Options& Options::xlaFlags(const std::string& flags) {
    m_state->changes.emplace_back([flags](Settings& settings) { settings.xlaFlags = flags; });
    return *this;
}

Options& Options::setJit(bool enabled) {
    m_state->changes.emplace_back([enabled](Settings& settings) { settings.setJit = enabled; });
    return *this;
}

Options& Options::onednn(bool enabled) {
    m_state->changes.emplace_back([enabled](Settings& settings) { settings.onednn = enabled; });
    return *this;
}

Options& Options::disableOptimizer(const std::string& name) {
    m_state->changes.emplace_back([name](Settings& settings) { settings.disabledOptimizers.insert(name); });
    return *this;
}

Options& Options::target(Target target) {
    m_state->changes.emplace_back([target](Settings& settings) {
        settings.target = target == Target::Gpu ? jitscope::Target::Gpu : jitscope::Target::Cpu;
    });
    return *this;
}

Options& Options::loader(Loader loader) {
    m_state->changes.emplace_back([loader](Settings& settings) {
        settings.entry.loader = loader == Loader::Function ? jitscope::Loader::Function : jitscope::Loader::Session;
    });
    return *this;
}

Options& Options::signature(const std::string& name) {
    m_state->changes.emplace_back([name](Settings& settings) { newEntry(settings).signature = name; });
    return *this;
}

Options& Options::fetch(const std::vector<std::string>& tensors) {
    m_state->changes.emplace_back([tensors](Settings& settings) {
        EntryRequest& entry = newEntry(settings);
        for (const std::string& tensor : tensors) {
            entry.fetches.push_back({.tensor = tensor});
        }
    });
    return *this;
}

} // namespace jitscope::api
