#include "engine/api/states.h"

namespace jitscope::api {

Model::Model(State state) : m_state(std::make_shared<const State>(std::move(state))) {}
Model::Model(const Model& other) = default;
Model& Model::operator=(const Model& other) = default;
Model::~Model() = default;

Model Model::open(const std::string& path) {
    return Model(State{withPublicErrors([&] { return openModelOrProject(path); })});
}

Model Model::parse(const std::string& text) {
    return Model(State{{.model = withPublicErrors([&] { return parseModel(text); })}});
}

const std::vector<std::string>& Model::warnings() const { return m_state->opened.warnings; }

} // namespace jitscope::api
