// Compares our reader and writer of the text format with those of Protocol Buffers, on GraphDefs given as arguments.

#include "engine/formats/disk/gzip.h"
#include "engine/formats/wire/text_format.h"

#include <google/protobuf/text_format.h>
#include <jitscope/graph.pb.h>

#include <ctime>
#include <iostream>
#include <limits>
#include <span>

namespace {

/// The least processor time of three runs.
template <typename Work> long milliseconds(Work work) {
    long least = std::numeric_limits<long>::max();
    for (int run = 0; run < 3; ++run) {
        const std::clock_t start = std::clock();
        work();
        least = std::min(least, (std::clock() - start) * 1000 / CLOCKS_PER_SEC);
    }
    return least;
}

} // namespace

int main(int argc, char** argv) {
    namespace wire = jitscope::wire;
    namespace proto = jitscope::proto;
    using google::protobuf::TextFormat;
    const wire::MessageSchema& schema = wire::schemaOf("GraphDef");
    bool isSound = true;
    for (const char* path : std::span(argv, static_cast<std::size_t>(argc)).subspan(1)) {
        const std::string text = jitscope::readUnpacked(path);
        std::string binary;
        // Each side starts or ends with the binary encoding, which is what the rest of the program reads.
        const long theirRead = milliseconds([&] {
            proto::GraphDef graph;
            isSound &= TextFormat::ParseFromString(text, &graph) && graph.SerializeToString(&binary);
        });
        const long theirWrite = milliseconds([&] {
            proto::GraphDef graph;
            std::string printed;
            isSound &= graph.ParseFromString(binary) && TextFormat::PrintToString(graph, &printed);
        });
        std::cout << path << ": " << text.size() << " bytes; read in "
                  << milliseconds([&] { wire::parseText(schema, text); }) << " ms against " << theirRead
                  << " ms, written in " << milliseconds([&] { wire::printText(schema, binary); }) << " ms against "
                  << theirWrite << " ms\n";
    }
    return isSound ? 0 : 1;
}
