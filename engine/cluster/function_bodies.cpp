#include "engine/cluster/function_bodies.h"

#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"

namespace jitscope::cluster {

const FunctionBodies::Entry& FunctionBodies::operator[](const FunctionRef& reference) {
    const auto [place, isNew] = m_entries.try_emplace(reference.key());
    Entry& entry = place->second;
    if (isNew) {
        try {
            entry.body = std::make_unique<FunctionBody>(instantiate(m_library, reference));
        } catch (const Error& error) {
            entry.failure = error.what();
        }
        if (entry.body && entry.body->topology.unloadableCount() > 0) {
            entry.body.reset();
            entry.failure = concat("function '", reference.name, "' has a cycle");
        }
    }
    return entry;
}

} // namespace jitscope::cluster
