#include "engine/prepare/lower/region_launch.h"

#include "engine/graph/basics/text.h"
#include "engine/graph/structure/signature.h"
#include "engine/graph/xla_marks.h"
#include "engine/prepare/codes.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

namespace jitscope {
namespace {

const std::string& regionOf(const Node& node) { return node.attrs[paintAttrs::region].asString(); }

/// "node:output:position", as the nodes of a function name a tensor.
std::string referenceTo(const Node& node, int port) {
    for (const ArgDef& output : node.def->outputs) {
        if (const PortRange range = portsOf(node, node.def->outputs, output.name); range.contains(port)) {
            return concat(node.name, ':', output.name, ':', port - range.first);
        }
    }
    return concat(node.name, ":output:", port);
}

std::optional<Notice> findUndeclaredOutput(const Draft& draft, const std::vector<DraftId>& members) {
    for (const DraftId id : members) {
        for (const Draft::Use use : draft.uses(id)) {
            const Node& consumer = draft[use.consumer];
            if (!use.isControl && regionOf(consumer).empty() && consumer.op != ops::XlaClusterOutput) {
                return Notice{.code = codes::regionUndeclaredOutput,
                              .severity = Severity::Error,
                              .message =
                                  concat("Undeclared output of XLA computation. Offending edge: ", draft[id].name, ':',
                                         draft.portOf(use), " -> ", consumer.name, ':', std::size_t{use.input}),
                              .node = draft[id].origin.written,
                              .related = {consumer.origin.written}};
            }
        }
    }
    return std::nullopt;
}

class Launcher {
public:
    Launcher(Draft& draft, std::string name, std::vector<DraftId> members)
        : m_draft(draft), m_name(std::move(name)), m_members(std::move(members)) {}

    void run() {
        findBoundary();
        Function function = makeFunction();
        const DraftId launch = addLaunch(function.signature);
        m_draft.addFunction(std::move(function));
        m_draft.setControls(launch, m_controls);
        for (const DraftId id : m_members) {
            m_draft.setInputs(id, {});
            m_draft.setControls(id, {});
        }
        for (std::size_t i = 0; i < m_results.size(); ++i) {
            m_draft.moveUses(m_results[i], {launch, static_cast<int>(i)});
        }
        for (const DraftId id : m_members) {
            m_draft.moveControlUses(id, launch);
            m_draft.marks(launch).preserved = m_draft.marks(launch).preserved || m_draft.marks(id).preserved;
            m_draft.remove(id, Outcome::Kind::Compiled, codes::regionLaunch, launch);
        }
        for (const DraftId id : m_draft.consumers(launch)) {
            if (m_draft[id].op == ops::XlaClusterOutput && m_draft.producer(id, 0) == launch) {
                m_draft.moveUses({id}, m_draft.input(id, 0));
                m_draft.moveControlUses(id, launch);
                dropOutputNode(id, launch);
            }
        }
    }

private:
    [[nodiscard]] bool isInside(DraftId id) const { return regionOf(m_draft[id]) == m_name; }
    [[nodiscard]] DataType typeOf(Endpoint tensor) const {
        return baseType(outputType(m_draft[tensor.node], tensor.port));
    }

    void dropOutputNode(DraftId id, DraftId launch) {
        if (m_draft.marks(id).preserved) {
            m_draft.become(id, codes::regionLaunch, ops::Identity, m_draft[id].attrs);
        } else {
            m_draft.remove(id, Outcome::Kind::Bypassed, codes::regionLaunch, launch);
        }
    }

    std::string boundaryName(Endpoint tensor, std::string_view role) {
        std::string base = concat(lowered(m_draft[tensor.node].name), '_', tensor.port, '_', role);
        std::ranges::replace_if(base, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
        std::string name = base;
        while (!m_takenNames.insert(name).second) {
            name = concat(base, '_', m_takenNames.size());
            base = name;
        }
        return name;
    }

    void findBoundary() {
        std::set<Endpoint> leaving;
        for (const DraftId id : m_members) {
            m_takenNames.insert(m_draft[id].name);
        }
        for (const DraftId id : m_members) {
            for (const Endpoint input : m_draft[id].inputs) {
                if (!isInside(input.node) && !m_argNames.contains(input)) {
                    m_argNames.emplace(input, boundaryName(input, "arg"));
                    m_args.push_back(input);
                }
            }
            std::ranges::copy_if(m_draft[id].controlInputs, std::back_inserter(m_controls),
                                 [&](DraftId control) { return !isInside(control); });
            for (const Draft::Use use : m_draft.uses(id)) {
                if (!use.isControl && !isInside(use.consumer)) {
                    leaving.insert({id, m_draft.portOf(use)});
                }
            }
        }
        m_results.assign(leaving.begin(), leaving.end());
        std::ranges::sort(m_args, {}, [&](Endpoint arg) {
            return std::pair<bool, std::string_view>(typeOf(arg) == DataType::Resource, m_argNames[arg]);
        });
    }

    [[nodiscard]] NodeDef toStored(const Node& node) const {
        NodeDef stored{.name = node.name, .op = node.op, .attrs = node.attrs};
        stored.attrs.erase(paintAttrs::region);
        for (const Endpoint input : node.inputs) {
            stored.inputs.push_back(isInside(input.node) ? referenceTo(m_draft[input.node], input.port)
                                                         : m_argNames.at(input));
        }
        for (const DraftId control : node.controlInputs) {
            if (isInside(control)) {
                stored.inputs.push_back('^' + m_draft[control].name);
            }
        }
        return stored;
    }

    Function makeFunction() {
        Function function{.signature = {.name = m_name + "_region", .family = OpFamily::FunctionCall}};
        while (m_draft.library().findOp(function.signature.name).isRegistered) {
            function.signature.name += '_';
        }
        for (const Endpoint arg : m_args) {
            function.signature.inputs.push_back({.name = m_argNames[arg], .type = typeOf(arg)});
        }
        for (const Endpoint result : m_results) {
            const std::string name = boundaryName(result, "retval");
            function.signature.outputs.push_back({.name = name, .type = typeOf(result)});
            function.results.emplace(name, referenceTo(m_draft[result.node], result.port));
        }
        for (const DraftId id : m_members) {
            const Node& node = m_draft[id];
            function.nodes.push_back(toStored(node));
            function.signature.isStateful = function.signature.isStateful || node.def->isStateful;
            const bool isAwaited = std::ranges::any_of(
                m_draft.uses(id), [&](Draft::Use use) { return use.isControl && !isInside(use.consumer); });
            if (isAwaited || m_draft.marks(id).preserved || (node.def->isStateful && m_draft.dataUseCount(id) == 0)) {
                function.controlResults.emplace(node.name, node.name);
            }
        }
        return function;
    }

    DraftId addLaunch(const OpDef& signature) {
        AttrList args;
        AttrList results;
        for (const ArgDef& arg : signature.inputs) {
            if (arg.type != DataType::Resource) {
                args.types.push_back(arg.type);
            }
        }
        std::ranges::transform(signature.outputs, std::back_inserter(results.types), &ArgDef::type);
        const auto resources = static_cast<std::int64_t>(signature.inputs.size() - args.types.size());
        const auto computing = std::ranges::find_if(m_members, [&](DraftId id) { return isComputeOp(m_draft[id]); });
        return m_draft.derive(computing == m_members.end() ? m_members.front() : *computing, codes::regionLaunch,
                              m_name, ops::XlaLaunch, m_args,
                              AttrMap({{"Nresources", AttrValue::ofInt(resources)},
                                       {"Targs", AttrValue::ofList(std::move(args))},
                                       {"Tconstants", AttrValue::ofList({})},
                                       {"Tresults", AttrValue::ofList(std::move(results))},
                                       {"function", AttrValue::ofFunction({.name = signature.name})}}));
    }

    Draft& m_draft;
    std::string m_name;
    std::vector<DraftId> m_members;
    std::vector<Endpoint> m_args;
    std::vector<Endpoint> m_results;
    std::vector<DraftId> m_controls;
    std::map<Endpoint, std::string> m_argNames;
    std::set<std::string> m_takenNames;
};

} // namespace

std::optional<Notice> launchRegions(Draft& draft) {
    std::map<std::string, std::vector<DraftId>> regions;
    for (const DraftId id : draft.nodes()) {
        if (const std::string& region = regionOf(draft[id]); !region.empty()) {
            regions[region].push_back(id);
        }
    }
    for (const auto& [name, members] : regions) {
        if (std::optional<Notice> failure = findUndeclaredOutput(draft, members)) {
            return failure;
        }
    }
    for (auto& [name, members] : regions) {
        Launcher(draft, name, std::move(members)).run();
    }
    return std::nullopt;
}

} // namespace jitscope
