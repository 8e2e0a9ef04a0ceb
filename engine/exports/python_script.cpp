#include "engine/exports/python_script.h"

#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/functions/python_name.h"
#include "engine/graph/structure/signature.h"
#include "engine/predict/recipe.h"
#include "engine/scopes/predicate.h"

#include <algorithm>
#include <utility>

namespace jitscope {

namespace embedded {
std::string_view scriptTemplate();
}

namespace {

/// Every byte that could end the literal or its line is escaped, so text from a model stays text.
std::string literal(std::string_view text) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string escaped;
    for (const unsigned char byte : text) {
        if (byte >= ' ' && byte < 0x7F && byte != '"' && byte != '\\') {
            escaped += static_cast<char>(byte);
        } else {
            escaped += {'\\', 'x', digits[byte >> 4U], digits[byte & 15U]};
        }
    }
    const bool isAscii = std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
    return isAscii ? concat('"', escaped, '"') : concat("b\"", escaped, "\".decode(errors=\"replace\")");
}

std::string_view boolean(bool value) { return value ? "True" : "False"; }

/// One item a line, between `open` and `close`.
std::string block(std::string_view open, const std::vector<std::string>& items, std::string_view close) {
    return items.empty() ? concat(open, close) : concat(open, "\n    ", join(items, ",\n    "), ",\n", close);
}

template <typename Names> std::vector<std::string> literals(const Names& names) {
    std::vector<std::string> items;
    std::ranges::transform(names, std::back_inserter(items), literal);
    return items;
}

/// A Python value for each node, by its name within its function, which is all that an op knows while it is made.
class NameTable {
public:
    /// An empty value stands for none.
    void add(std::string_view name, const std::string& value) {
        const auto [entry, isNew] = m_values.try_emplace(name, value);
        if (!isNew && entry->second != value) {
            m_conflicts.insert(name);
            entry->second = std::max(entry->second, value);
        }
    }

    [[nodiscard]] const std::set<std::string_view>& conflicts() const { return m_conflicts; }

    /// A whole name scope takes one entry when its nodes agree. Names that share a prefix are neighbours, so a prefix
    /// is safe when the nearest names with other values lack it.
    [[nodiscard]] std::vector<std::string> entries() const {
        std::vector<std::string> items;
        std::string_view before;
        for (auto run = m_values.begin(); run != m_values.end();) {
            const std::string& value = run->second;
            const auto end = std::find_if(run, m_values.end(), [&](const auto& each) { return each.second != value; });
            const std::string_view after = end == m_values.end() ? "" : end->first;
            for (std::string_view last; !value.empty() && run != end; ++run) {
                const std::string_view name = run->first;
                const std::size_t slash =
                    name.find('/', std::max(sharedLength(name, before), sharedLength(name, after)));
                const std::string_view key = slash == std::string_view::npos ? name : name.substr(0, slash + 1);
                if (std::exchange(last, key) != key) {
                    items.push_back(concat(literal(key), ": ", value));
                }
            }
            before = std::prev(end)->first;
            run = end;
        }
        return items;
    }

private:
    static std::size_t sharedLength(std::string_view a, std::string_view b) {
        return static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
    }

    std::map<std::string_view, std::string> m_values;
    std::set<std::string_view> m_conflicts;
};

class ScriptWriter {
public:
    explicit ScriptWriter(const Prediction& prediction)
        : m_prediction(prediction), m_project(prediction.project), m_recipe(recipeOf(prediction)) {
        const WrittenGraph& written = *prediction.written;
        for (const WrittenId id : written.graph.ids()) {
            if (canPaint(written, id)) {
                addNode(written, id);
            }
        }
    }

    [[nodiscard]] std::string environment() const {
        std::string code;
        for (const auto& [name, value, isDefault] : m_recipe.environment) {
            const std::string line = concat("os.environ[", literal(name), "] = ", literal(value), '\n');
            code +=
                isDefault
                    ? concat("# The prediction is for what TensorFlow chose on the machine of the export:\n# ", line)
                    : line;
        }
        return code;
    }

    [[nodiscard]] std::string edits() const {
        std::vector<std::string> scopes;
        for (const Scope& scope : m_project.scopes) {
            const Predicate predicate = Predicate::parse(scope.compileOps);
            scopes.push_back(concat(literal(scope.name), ": Scope(", literal(m_project.outermost(scope).name),
                                    ", lambda node_def, stateful: ", predicate.toPython(), ", ",
                                    boolean(scope.separateGradients), ')'));
        }
        std::vector<std::string> calls;
        for (const auto& [function, compile] : m_jitCompile) {
            calls.push_back(concat(literal(function), ": ", boolean(compile)));
        }
        const std::vector<std::string> lines = {
            block("SCOPES = {", scopes, "}"),
            "# The scope of each op, by its name or by a name scope around it.",
            block("MEMBERS = {", m_members.entries(), "}"),
            "# These overrule the scopes: first the ops that are always or never compiled, then op types.",
            block("OVERRIDES = {", m_overrides.entries(), "}"),
            block("NEVER_COMPILED = [", literals(m_project.excludedOps), "]"),
            "# Python functions to decorate with @tf.function(jit_compile=...).",
            block("JIT_COMPILE = {", calls, "}"),
            "# Grappler drops the scopes of ops that it rewrites, so all but these types are kept from it.",
            concat("PRESERVE = ", boolean(m_project.settings.preservePaint)),
            concat("LEFT_TO_GRAPPLER = [", join(literals(m_unpreservedOps), ", "), "]")};
        return concat(join(m_recipe.python, "\n"), m_recipe.python.empty() ? "" : "\n\n", join(lines, "\n"), '\n',
                      regions());
    }

    [[nodiscard]] std::vector<std::string> warnings() const {
        std::vector<std::string> found;
        for (const NameTable* table : {&m_members, &m_overrides}) {
            if (const auto& names = table->conflicts(); !names.empty() && found.empty()) {
                found.push_back(concat("Ops of one name, such as '", *names.begin(), "', are painted differently in ",
                                       "different calls; the script paints them alike."));
            }
        }
        if (const auto& unmatched = m_prediction.painting.unmatched; !unmatched.empty()) {
            found.push_back(noticeOf(unmatched).message + '.');
        }
        if (m_erases) {
            found.emplace_back("Erased scopes have to be removed from the source by hand.");
        }
        if (const std::optional<bool> compiles = m_project.settings.jitCompile) {
            found.push_back(
                concat("Give the entry @tf.function(jit_compile=", boolean(*compiles), ") in the source by hand."));
        }
        if (!m_project.regions.empty()) {
            found.emplace_back("Compile regions have to be made in the source by hand; the script lists their ops.");
        }
        return found;
    }

private:
    void addNode(const WrittenGraph& written, WrittenId id) {
        const Node& node = written.graph[id];
        const Paint& paint = m_prediction.painting.paints[id];
        const Scope* scope = paint.rule == PaintRule::Plumbing ? nullptr : m_project.findScope(paint.scope);
        // A signature's wrapper is made on saving, and its calls and identities would only blur the model's own names.
        if (!pythonName(written.functionOf(id)).starts_with("signature_wrapper")) {
            m_members.add(written.localName(id), scope != nullptr ? literal(scope->name) : "");
            m_overrides.add(written.localName(id),
                            std::string(paint.rule == PaintRule::Override ? boolean(paint.compile == true) : ""));
        }
        m_erases = m_erases || paint.rule == PaintRule::Erased;
        if (!isComputeOp(node) || written.firstBodyOf[id]) {
            m_unpreservedOps.insert(node.op.name());
        }
        const bool mustCompile = m_prediction.painting.painted->graph[id].attrs[paintAttrs::mustCompile].isTrue();
        if (mustCompile != node.attrs[paintAttrs::mustCompile].isTrue()) {
            m_jitCompile[pythonName(node.is(OpFamily::FunctionCall) ? node.op.name()
                                                                    : node.attrs["f"].asFunction().name)] = mustCompile;
        }
    }

    [[nodiscard]] std::string regions() const {
        std::string code;
        for (const CompileRegion& region : m_project.regions) {
            code += concat("\n# To make the region ", literal(region.name), ", move the code of these ops into\n",
                           "#     @tf.function(jit_compile=True)\n#     def region(*inputs): ...\n");
            for (const std::string& path : region.nodes) {
                code += concat("# - ", literal(path), '\n');
            }
        }
        return code;
    }

    const Prediction& m_prediction;
    const Project& m_project;
    Recipe m_recipe;
    NameTable m_members;
    NameTable m_overrides;
    std::map<std::string_view, bool> m_jitCompile;
    std::set<std::string_view> m_unpreservedOps;
    bool m_erases = false;
};

} // namespace

std::string pythonScript(const Prediction& prediction, std::vector<std::string>* warnings) {
    if (const std::optional<Notice>& failure = prediction.painting.failure) {
        throw Error(Error::Kind::Model, failure->message, failure->code);
    }
    const ScriptWriter writer(prediction);
    if (warnings != nullptr) {
        *warnings = writer.warnings();
    }
    // The template is valid Python, with defaults between the marks that give way to the project's values.
    std::string script;
    std::string_view rest = embedded::scriptTemplate();
    for (const std::string& part : {writer.environment(), writer.edits()}) {
        constexpr std::string_view begin = "# begin project\n";
        constexpr std::string_view end = "# end project\n";
        script += concat(rest.substr(0, rest.find(begin)), part);
        rest.remove_prefix(rest.find(end) + end.size());
    }
    return concat(script, rest);
}

} // namespace jitscope
