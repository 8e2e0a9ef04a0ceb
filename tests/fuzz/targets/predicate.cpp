// An input is the text of a predicate. It is evaluated on nodes that have every kind of attribute.

#include "engine/scopes/predicate.h"

#include "engine/formats/model.h"
#include "tests/fuzz/targets/target.h"

namespace jitscope::fuzz {
namespace {

const Graph& sampleGraph() {
    static const auto model = parseModel(R"(
        node { name: 'dense/MatMul' op: 'MatMul' input: ['caf\303\251', 'caf\303\251:1', '^\377'] device: '/device:CPU:0'
               attr { key: 'T' value { type: DT_FLOAT } } attr { key: 'transpose_a' value { b: true } }
               attr { key: 's' value { s: 'SAME\377' } } attr { key: 'f' value { f: nan } }
               attr { key: 'i' value { i: -9223372036854775808 } } attr { key: 'func' value { func { name: 'f' } } }
               attr { key: 'shape' value { shape { dim { size: -1 } dim { size: 3 } } } }
               attr { key: 'l' value { list { i: [1, 2] s: ['a', ''] f: [0.5] b: [true] type: [DT_INT32] } } } }
        node { name: 'caf\303\251' op: 'RandomUniform' }
        node { name: '\377' op: 'Custom' })");
    return model->graphs.front().graph;
}

/// A letter for each node: true, false or refused.
std::string answersOf(const Predicate& predicate) {
    std::string answers;
    for (const Node& node : sampleGraph()) {
        answers += 'r';
        attempt([&] { answers.back() = predicate.evaluate(node, node.name) ? 't' : 'f'; });
    }
    return answers;
}

Predicate parseChecked(std::string_view text) {
    try {
        return Predicate::parse(text);
    } catch (const PredicateError& error) {
        require(error.column() >= 1 && error.length() >= 1 && error.column() + error.length() <= std::ssize(text) + 2,
                "a mistake is marked within the text");
        throw;
    }
}

void run(std::string_view input) {
    const Predicate predicate = parseChecked(input);
    const std::string answers = answersOf(predicate);
    const std::string python = predicate.toPython();
    require(python.find_first_of(std::string_view("\n\r\0", 3)) == std::string::npos, "the Python text is one line");
    // That text may go beyond our subset of Python, or our limits.
    attempt([&] { require(answersOf(Predicate::parse(python)) == answers, "the Python text means the same"); });
}

Inputs seeds(const std::filesystem::path& /*sourceDir*/) {
    Inputs inputs{"lambda n: n.name.split('/')[-1][1:-1].startswith(('a', r'\\d', '\\x41\\101'))  # comment",
                  "any(x.endswith(':1') for x in node_def.input if x) and len(node_def.input) - 1 >= 2",
                  "node_def.attr['s'].s == b'SAME' if 'T' in node_def.attr else -node_def.attr['i'].i < 1.5e3",
                  "[i + 1 for i in node_def.attr['l'].list.i] != [2, 3] or node_def.op in {'A', 'B'}",
                  "re.fullmatch('(a|b)*.+', node_def.name + node_def.device, re.I) is not None"};
    for (const PredicatePreset& preset : predicatePresets()) {
        inputs.emplace_back(preset.text);
    }
    return inputs;
}

Inputs dictionary() {
    Inputs words = wordsIn(
        "node_def .name .op .device .input .attr ['T'] ['s'] ['i'] ['f'] ['l'] ['shape'] ['func'] .s .i .f .b .type "
        ".list .shape .func .lower() .upper() .strip() .startswith( .endswith( .split( .rsplit( .count( .find( "
        ".replace( .partition( .rpartition( .removeprefix( .removesuffix( .lstrip( .rfind( .isdigit() .islower() "
        ".dim .size .unknown_rank .as_datatype_enum .decode() .keys() len( any( all( bool( int( stateful True False "
        "None "
        "re.match( re.search( re.I tf.float32 tf.half b'' r'' '' \\x \\377 [0] [-1] [:] [1:] () [] == != <= >= "
        "9223372036854775807 1e308 \xC3\xA9 \xC2\x85");
    words.insert(words.end(), {" and ", " or ", " not ", " in ", " is ", " if 1 else ", " for x in ", "lambda n:"});
    return words;
}

} // namespace

constinit const Target targets::predicate{"predicate", run, seeds, dictionary};

} // namespace jitscope::fuzz
