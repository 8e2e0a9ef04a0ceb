// benchmark_stroke MODEL: prints as JSON the seconds that predict() takes with all passes and auto-clustering: at
// first, after a stroke, and after a change of colour. clustering.py runs it.
#include "engine/graph/basics/stopwatch.h"
#include "engine/predict/prediction.h"
#include "engine/scopes/edits.h"

#include <exception>
#include <iostream>

namespace jitscope {
namespace {

void measure(const std::shared_ptr<const Model>& model) {
    Project project{
        .settings = {.xlaFlags = std::string(Settings::autoClusteringFlags), .onednn = false, .passes = Passes::all()}};
    std::shared_ptr<const Prediction> last;
    const auto secondsToPredict = [&] {
        // The window still shows the last prediction while it waits, so freeing that is not part of the wait.
        const std::shared_ptr<const Prediction> previous = last;
        const Stopwatch stopwatch;
        last = predict(model, project, {}, previous.get());
        return stopwatch.seconds();
    };
    const double first = secondsToPredict();

    constexpr std::size_t strokeLength = 20;
    const WrittenGraph& written = *last->written;
    auto nodes = written.graph.ids().toVector();
    std::erase_if(nodes, [&](auto id) { return id.index() < written.graph.size() / 2 || !canPaint(written, id); });
    nodes.resize(std::min(nodes.size(), strokeLength));
    const ScopeId scope = addScope(project);
    paintNodes(project, written, nodes, scope);
    const double stroke = secondsToPredict();

    recolourScope(project, scope, "#123456");
    const double colour = secondsToPredict();
    std::cout << R"({"first_seconds": )" << first << R"(, "stroke_seconds": )" << stroke << R"(, "colour_seconds": )"
              << colour << "}\n";
}

} // namespace
} // namespace jitscope

int main(int argc, char** argv) {
    if (argc != 2) {
        std::cerr << "usage: benchmark_stroke MODEL\n";
        return 2;
    }
    try {
        jitscope::measure(jitscope::readModel(argv[1]));
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
