#pragma once

#include "engine/graph/basics/error.h"
#include "engine/scopes/project_file.h"

#include <jitscope/error.h>
#include <jitscope/model.h>
#include <jitscope/options.h>

#include <functional>

/// What the public classes hide. Inside jitscope::api, a class of the engine is named with its namespace.
namespace jitscope {

struct api::Model::State {
    OpenedProject opened;
};

struct api::Options::State {
    std::vector<std::function<void(Settings&)>> changes;
};

api::Error publicError(const Error& error);

/// Callers cannot catch the engine's own Error by its type, so every public call that can fail goes through this.
template <typename Work> auto withPublicErrors(const Work& work) {
    try {
        return work();
    } catch (const Error& error) {
        throw publicError(error);
    }
}

} // namespace jitscope
