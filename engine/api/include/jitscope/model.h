#pragma once

#include <memory>
#include <string>
#include <vector>

namespace jitscope::api {

/// A graph, with the scopes and settings of its project if it was opened from one. It is immutable, cheap to copy and
/// safe to share between threads.
class Model {
public:
    /// Any file or folder that the program opens, project files included. Throws a File error.
    static Model open(const std::string& path);
    /// A GraphDef in text form. Throws a File error.
    static Model parse(const std::string& text);

    Model(const Model& other);
    Model& operator=(const Model& other);
    ~Model();

    /// What a project file holds that this release does not understand.
    [[nodiscard]] const std::vector<std::string>& warnings() const;

private:
    friend class Analysis;
    friend class GraphBuilder;
    struct State;
    explicit Model(State state);

    std::shared_ptr<const State> m_state;
};

} // namespace jitscope::api
