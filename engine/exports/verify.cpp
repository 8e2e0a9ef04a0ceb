#include "engine/exports/verify.h"

#include "engine/exports/live_clusters.h"
#include "engine/exports/saved_model_folder.h"
#include "engine/exports/stored_edits.h"
#include "engine/formats/checkpoints/checkpoint.h"
#include "engine/formats/disk/files.h"
#include "engine/formats/npy.h"
#include "engine/formats/writing/message_writer.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/name_index.h"
#include "engine/predict/anchors/following.h"
#include "engine/predict/recipe.h"
#include "engine/process/child_process.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace jitscope {

namespace embedded {
std::string_view verifyScript();
}

namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr double leastAgreement = 0.99;
constexpr int warmUpSteps = 3;
constexpr std::string_view stagePrefix = "jitscope-stage: ";
/// Without fuel TensorFlow clusters nothing, not even the file's own scopes.
constexpr std::string_view flagsWithoutXla = "--tf_xla_auto_jit=-1 --tf_xla_clustering_fuel=0";
/// The pass after declustering dumps the graph that it receives, so these are the clusters that get compiled.
constexpr std::string_view dumpingPass = "encapsulate_subgraphs_pass=1";
constexpr std::string_view dumpPrefix = "encapsulate_subgraphs_before";

std::string number(double value, std::chars_format format, int precision) {
    std::array<char, 64> digits{};
    return {digits.data(), std::to_chars(digits.begin(), digits.end(), value, format, precision).ptr};
}

std::string milliseconds(double value) {
    return concat(number(value, std::chars_format::fixed, value < 10 ? 2 : 0), " ms");
}

std::string withPort(std::string_view tensor) {
    const TensorName name = TensorName::parse(tensor);
    return concat(name.node, ':', name.port);
}

/// TensorFlow puts the Python stack between the place of an error and its cause.
std::string withoutStack(std::string_view message) {
    constexpr std::size_t mostLines = 8;
    std::vector<std::string> lines;
    for (const std::string_view line : split(message, '\n')) {
        if (!trimmed(line).empty() && !trimmed(line).starts_with("File \"") && lines.size() < mostLines) {
            lines.emplace_back(trimmed(line).substr(0, 1000));
        }
    }
    return join(lines, "\n");
}

class Verifier {
public:
    Verifier(const Prediction& prediction, const VerifyOptions& options, const Job& job)
        : m_prediction(prediction), m_entry(prediction.entry), m_stored(*prediction.stored), m_options(options),
          m_job(job), m_python(isFolder(options.python) ? options.python / "bin" / "python" : options.python),
          m_usesSignature(m_entry.loader == Loader::Function && !m_entry.signature.empty() &&
                          !prediction.model->savedModelFolder.empty()) {}

    Verification run() {
        checkRequest();
        m_job.report("Exporting", 0);
        const GraphEdits edits = storedEditsOf(m_prediction, false, m_job);
        writeFile(path("verify_run.py"), embedded::verifyScript());
        fs::create_directory(path("dumps"));
        const Json original = runModel(false, {});
        const Json exported = runModel(true, edits);

        Verification result{.tensorflowVersion = exported.at("version"), .xlaFlags = m_prediction.flags.text};
        const Json& difference = exported.at("largest_difference");
        result.largestDifference = difference.is_null() ? INFINITY : difference.get<double>();
        result.incomparable = exported.at("incomparable");
        result.outputsAreClose = exported.at("close") && result.incomparable.empty();
        result.withoutXla = {original.at("first_call_ms"), original.at("median_ms")};
        result.withXla = {exported.at("first_call_ms"), exported.at("median_ms")};
        result.warnings = exported.at("warnings");
        if (const Json& onednn = exported.at("onednn");
            onednn.is_boolean() && onednn != m_prediction.machine().onednn) {
            result.warnings.push_back(concat("This TensorFlow has oneDNN ", onednn ? "on" : "off",
                                             ", unlike the prediction; ", onednn ? "--onednn" : "--no-onednn",
                                             " predicts for it."));
        }
        m_job.report("Comparing", 1);
        compareWithLive(m_prediction, liveGraph(), result);
        addWarnings(result);
        return result;
    }

private:
    [[nodiscard]] fs::path path(std::string_view name) const { return m_folder.path() / name; }

    void checkRequest() const {
        if (m_options.timedSteps < 1) {
            throw Error(Error::Kind::Usage, "verify needs at least one step to time");
        }
        if (const std::optional<Notice>& failure = m_prediction.failure) {
            throw Error(Error::Kind::Model, failure->message, failure->code);
        }
        if (!m_usesSignature && (!m_entry.function.empty() || (m_entry.fetches.empty() && m_entry.targets.empty()))) {
            throw Error(Error::Kind::Usage, "verify runs a signature, or the fetches of a top-level graph with all "
                                            "passes; a lone function or one of TensorFlow's dumps cannot be loaded");
        }
    }

    /// Weights are linked to, not copied.
    [[nodiscard]] fs::path writeModel(std::string_view name, const GraphEdits& edits) const {
        if (!m_usesSignature) {
            writeFile(path(name), writeMessage(m_stored, edits, {}).content);
            return path(name);
        }
        fs::create_directory(path(name));
        writeFile(path(name) / "saved_model.pb", writeMessage(m_stored, edits, {MessageKind::SavedModel}).content);
        for (const std::string_view part : savedModelParts) {
            if (const fs::path folder = m_prediction.model->savedModelFolder / part; isFolder(folder)) {
                fs::create_directory_symlink(fs::absolute(folder), path(name) / part);
            }
        }
        return path(name);
    }

    [[nodiscard]] Json feeds() const {
        Json list = Json::array();
        for (const Entry::Tensor& feed : m_entry.feeds) {
            list.push_back({{"name", feed.name}, {"tensor", withPort(feed.tensor)}});
            if (const auto given = m_options.feeds.find(feed.name); given != m_options.feeds.end()) {
                const fs::path file = path(concat("feed_", list.size(), ".npy"));
                if (!isFile(file)) {
                    writeFile(file, toNpy(given->second));
                }
                list.back()["file"] = file.native();
            }
        }
        return list;
    }

    void addSessionSteps(Json& request) const {
        for (const char* key : {"fetches", "assets", "restore"}) {
            request[key] = Json::object();
        }
        for (const Entry::Tensor& fetch : m_entry.fetches) {
            request["fetches"][fetch.tensor] = withPort(fetch.tensor);
        }
        for (const Asset& asset : m_stored.assets) {
            request["assets"][withPort(asset.tensor)] = fs::absolute(asset.file).native();
        }
        if (const auto& checkpoint = m_prediction.model->checkpoint; checkpoint && !m_stored.restoreNode.empty()) {
            request["restore"]["node"] = m_stored.restoreNode;
            request["restore"]["feed"][withPort(m_stored.checkpointPrefixTensor)] =
                fs::absolute(checkpoint->prefix()).native();
        }
        request["targets"] = m_entry.targets;
        request["init"] = m_stored.initNodes;
    }

    [[nodiscard]] Json requestFor(bool isExport, const GraphEdits& edits) const {
        const Settings& settings = m_prediction.settings;
        Json request;
        Json& environment = request["environment"];
        // What the user left to TensorFlow stays so, or a wrong guess about this machine would go unseen.
        for (const Recipe::Variable& variable : recipeOf(m_prediction).environment) {
            if (!variable.isDefault) {
                environment[variable.name] = variable.value;
            }
        }
        if (!isExport) {
            environment["TF_XLA_FLAGS"] = flagsWithoutXla;
        }
        environment["TF_CPP_VMODULE"] = isExport ? dumpingPass : "";
        if (settings.target == Target::Cpu) {
            environment["CUDA_VISIBLE_DEVICES"] = "-1";
        }
        request["model"] = writeModel(isExport ? "export" : "original", edits).native();
        request["signature"] = m_usesSignature ? m_entry.signature : "";
        request["tags"] = m_stored.tags;
        request["feeds"] = feeds();
        request["set_jit"] = isExport && settings.setJit;
        request["disabled_optimizers"] = settings.disabledOptimizers;
        request["mixed_precision"] = settings.mixedPrecision ? mixedPrecisionOptimizer(settings.target) : "";
        request["warm_up_steps"] = warmUpSteps;
        request["timed_steps"] = m_options.timedSteps;
        request["dumps"] = isExport ? path("dumps").native() : "";
        request["outputs"] = path("outputs.npz").native();
        request["compare"] = isExport;
        request["answer"] = path("answer.json").native();
        addSessionSteps(request);
        return request;
    }

    [[nodiscard]] Json runModel(bool isExport, const GraphEdits& edits) const {
        const std::string_view subject = isExport ? "the export" : "the original";
        writeFile(path("request.json"),
                  requestFor(isExport, edits).dump(-1, ' ', false, Json::error_handler_t::replace));
        fs::remove(path("answer.json"));
        constexpr double stageShare = 0.12;
        double fraction = isExport ? 0.5 : 0;
        bool started = false;
        const auto onLine = [&](std::string_view line) {
            if (line.starts_with(stagePrefix)) {
                started = true;
                m_job.report(concat("Running ", subject, ": ", line.substr(stagePrefix.size())), fraction);
                fraction += stageShare;
            }
        };
        // A Python that is killed cannot remove its own temporary files.
        const ChildExit exit = runChild({.arguments = {m_python, path("verify_run.py"), path("request.json")},
                                         .environment = {{"TMPDIR", m_folder.path()}},
                                         .errorFile = path("errors.txt")},
                                        onLine, m_job);
        if (!started) {
            throw Error(Error::Kind::Usage,
                        concat(m_python.native(), ": ",
                               exit.startFailure.empty() ? "this is not Python 3.7 or later" : exit.startFailure,
                               "; name the Python that has your TensorFlow"));
        }
        Json answer = isFile(path("answer.json")) ? Json::parse(readFile(path("answer.json")), nullptr, false) : Json();
        if (!answer.is_object()) {
            const std::string errors = readFile(path("errors.txt"));
            throw Error(Error::Kind::Model,
                        concat("TensorFlow ended with ", exit.failure.empty() ? "no answer" : exit.failure,
                               " while running ", subject, ": ", split(trimmed(errors), '\n').back()));
        }
        if (answer.contains("error")) {
            fail(answer.at("kind"), withoutStack(answer.at("error").get<std::string>()), subject);
        }
        return answer;
    }

    [[noreturn]] void fail(const std::string& kind, const std::string& cause, std::string_view subject) const {
        if (kind == "no-tensorflow") {
            throw Error(Error::Kind::Usage,
                        concat(m_python.native(), " cannot import TensorFlow (", split(cause, '\n').front(),
                               "); install it there, or name the Python that has it"));
        }

        const bool madeUp = m_options.feeds.size() < m_entry.feeds.size();
        throw Error(Error::Kind::Model, concat("TensorFlow cannot run ", subject,
                                               madeUp ? " on made-up inputs (--feed gives real ones): " : ": ", cause));
    }

    /// A first call also prepares the functions that it does not inline. The entry is the graph most like ours.
    [[nodiscard]] Graph liveGraph() const {
        const NameIndex predicted(m_prediction.graph);
        Graph best;
        std::ptrdiff_t mostShared = -1;
        for (const fs::directory_entry& dump : fs::directory_iterator(path("dumps"))) {
            if (dump.path().filename().native().starts_with(dumpPrefix)) {
                const Graph graph = readModel(dump.path(), {}, m_job)->graphs.front().graph;
                const auto shared =
                    std::ranges::count_if(graph, [&](const Node& node) { return bool(predicted.find(node.name)); });
                if (shared > mostShared) {
                    mostShared = shared;
                    best = graph;
                }
            }
        }
        return best;
    }

    void addWarnings(Verification& result) const {
        for (const Notice& notice : m_prediction.notices) {
            if (notice.code == codes::editMatchesNothing || notice.code == codes::editsFollowed) {
                result.warnings.push_back(notice.message);
            }
        }
        if (!result.tensorflowVersion.starts_with("2.19.")) {
            result.warnings.push_back(
                concat("The prediction follows TensorFlow 2.19, and this is ", result.tensorflowVersion, '.'));
        }
        const auto isRandom = [](const Node& node) {
            return node.def->isStateful && (node.attr("seed") || node.op.name().starts_with("Random"));
        };
        if (!result.outputsAreClose && std::ranges::any_of(m_prediction.graph, isRandom)) {
            result.warnings.emplace_back("The model draws random numbers, so its outputs may differ for that reason.");
        }
    }

    const Prediction& m_prediction;
    const Entry& m_entry;
    const StoredGraph& m_stored;
    const VerifyOptions& m_options;
    const Job& m_job;
    fs::path m_python;
    /// Otherwise a session runs the graph.
    bool m_usesSignature;
    TemporaryFolder m_folder;
};

} // namespace

bool Verification::agrees() const {
    return clusters.size() == predictedClusters && agreement >= leastAgreement && outputsAreClose;
}

std::vector<std::string> Verification::summary() const {
    constexpr std::size_t shownMismatches = 5;
    const auto timing = [](const Timing& times) {
        return concat(milliseconds(times.medianMs), " a step (first call ", milliseconds(times.firstCallMs), ')');
    };
    std::vector<std::string> lines = {
        incomparable.empty() ? concat("TensorFlow ", tensorflowVersion, agrees() ? " agrees" : " does not agree",
                                      " with the prediction under TF_XLA_FLAGS=\"", xlaFlags, "\".")
                             : concat("Nothing could be compared: ", incomparable, '.'),
        concat("Clusters: ", clusters.size(), " formed, ", predictedClusters, " predicted; ",
               number(std::floor(agreement * 1000) / 10, std::chars_format::fixed, 1), "% of op pairs agree."),
        !incomparable.empty()
            ? std::string("Outputs: cannot tell.")
            : concat("Outputs: ", outputsAreClose ? "close" : "not close", "; the largest difference is ",
                     number(largestDifference, std::chars_format::general, 3), '.'),
        concat("Without XLA: ", timing(withoutXla), '.'), concat("With XLA: ", timing(withXla), '.')};
    const auto place = [](const std::string& cluster) { return cluster.empty() ? "left out" : concat("in ", cluster); };
    for (const Mismatch& op : std::span(mismatches).first(std::min(shownMismatches, mismatches.size()))) {
        lines.push_back(concat("  ", op.node, " is ", place(op.live), ", and was predicted ", place(op.predicted)));
    }
    if (mismatches.size() > shownMismatches) {
        lines.push_back(concat("  and ", counted(mismatches.size() - shownMismatches, "other op")));
    }
    return lines;
}

Verification verify(const Prediction& prediction, const VerifyOptions& options, const Job& job) {
    try {
        return Verifier(prediction, options, job).run();
    } catch (const fs::filesystem_error& error) {
        throw fileError(error.path1(), lowered(error.code().message()));
    }
}

} // namespace jitscope
