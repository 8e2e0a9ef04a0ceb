#include "engine/scopes/settings/xla_flags.h"

#include "engine/formats/disk/files.h"
#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <utility>

namespace jitscope {
namespace {

enum class ValueKind : std::uint8_t { Boolean, Int32, Int64, Text };

const std::map<std::string, ValueKind, std::less<>>& knownFlags() {
    static const auto flags = [] {
        std::map<std::string, ValueKind, std::less<>> kinds;
        const auto add = [&](ValueKind kind, std::string_view prefix, std::string_view names) {
            for (const std::string_view name : split(names, ' ')) {
                kinds.emplace(concat(prefix, name), kind);
            }
        };
        add(ValueKind::Boolean, "--tf_xla_",
            "always_defer_compilation async_compilation check_cluster_input_numerics check_cluster_output_numerics "
            "clustering_debug compile_on_demand cpu_global_jit deterministic_cluster_names disable_constant_folding "
            "disable_deadness_safety_checks_for_debugging disable_full_embedding_pipelining "
            "disable_resource_variable_safety_checks_for_debugging disable_strict_signature_checks "
            "enable_device_api_for_gpu enable_lazy_compilation enable_xla_devices persistent_cache_read_only "
            "print_cluster_outputs sparse_core_disable_table_stacking use_device_api use_device_api_for_auto_jit "
            "use_device_api_for_compile_on_demand use_device_api_for_xla_launch");
        add(ValueKind::Boolean, "--tf_mlir_",
            "composite_tpuexecute_side_effects enable_convert_control_to_data_outputs_pass "
            "enable_merge_control_flow_pass enable_mlir_bridge enable_multiple_local_cpu_devices "
            "enable_strict_clusters enable_tpu_variable_runtime_reformatting_pass");
        add(ValueKind::Boolean, "--tf_", "dump_graphs_in_tfg");
        add(ValueKind::Int32, "--tf_xla_",
            "embedding_parallel_iterations max_cluster_size min_cluster_size sparse_core_minibatch_max_division_level");
        add(ValueKind::Int64, "--tf_xla_",
            "clustering_fuel sparse_core_stacking_mem_limit_bytes sparse_core_stacking_table_shard_limit_bytes");
        add(ValueKind::Text, "--tf_xla_",
            "auto_jit call_module_disabled_checks cluster_exclude_ops ops_to_cluster persistent_cache_device_types "
            "persistent_cache_directory persistent_cache_prefix");
        return kinds;
    }();
    return flags;
}

bool isQuote(char letter) { return letter == '"' || letter == '\''; }
constexpr std::string_view spaces = " \t\r\n";

bool dropPrefix(std::string_view& text, std::string_view prefix) {
    const bool found = text.starts_with(prefix);
    text = found ? trimmed(text.substr(prefix.size())) : text;
    return found;
}

/// Without one layer of what a shell line puts around a value.
std::string_view unwrapped(std::string_view text) {
    for (const std::string_view lead : {"\xEF\xBB\xBF", "$ ", "export ", "env ", "set ", "TF_XLA_FLAGS="}) {
        dropPrefix(text, lead);
    }
    if (text.empty() || !isQuote(text[0])) {
        return text;
    }
    const std::size_t close = text.find(text[0], 1);
    if (close == std::string_view::npos) {
        throw Error(Error::Kind::Usage, "the XLA flags open a quote and do not close it");
    }
    return trimmed(text.substr(1, close - 1));
}

/// The value of a line from a shell script, which may go on with other words or wrap over several lines.
std::string valueOf(std::string_view pasted) {
    std::string joined;
    for (const char letter : pasted) {
        joined += letter;
        for (const std::string_view wrap : {"\\\r\n", "\\\n"}) {
            if (letter == '\n' && joined.ends_with(wrap)) {
                joined.replace(joined.size() - wrap.size(), wrap.size(), " ");
            }
        }
    }
    // To the end, so that a value reads the same when it is given again.
    std::string_view text = trimmed(joined);
    for (std::size_t before = std::string_view::npos; std::exchange(before, text.size()) != text.size();) {
        text = unwrapped(text);
    }
    return std::string(text);
}

/// Takes the first flag off a text, without the quotes around its value.
std::string takeFlag(std::string_view& text) {
    const std::string_view plain = text.substr(0, text.find_first_of(spaces));
    const std::size_t value = flagName(plain).size() + 1;
    if (value >= plain.size() || !isQuote(plain[value])) {
        text.remove_prefix(plain.size());
        return std::string(plain);
    }
    std::string word(text.substr(0, value));
    std::size_t at = value + 1;
    for (; at < text.size() && text[at] != plain[value]; ++at) {
        const bool isEscape = plain[value] == '"' && text[at] == '\\' && at + 1 < text.size();
        word += text[isEscape ? ++at : at];
    }
    text.remove_prefix(std::min(at + 1, text.size()));
    return word;
}

void readFlags(XlaFlags& flags, std::string_view text) {
    for (;;) {
        text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
        if (!text.starts_with('-')) {
            flags.ignored = trimmed(text);
            return;
        }
        flags.words.push_back(takeFlag(text));
    }
}

void readFlagsFile(XlaFlags& flags) {
    constexpr std::size_t mostBytes = 1 << 20;
    std::string content;
    try {
        content = InputFile(flags.text).readUpTo(0, mostBytes + 1);
        if (content.size() > mostBytes) {
            throw fileError(flags.text, "it is past the limit of 1 MiB");
        }
    } catch (const Error& error) {
        flags.fileFailure = printable(error.what());
        return;
    }
    readFlags(flags, content);
}

/// As takeFlag() reads it back.
std::string spelt(std::string_view word) {
    const std::size_t value = flagName(word).size() + 1;
    const bool hasSpace = word.find_first_of(spaces) != std::string_view::npos || trimmed(word) != word;
    if (value >= word.size() || (!hasSpace && !isQuote(word[value]))) {
        return std::string(word);
    }
    std::string text = concat(word.substr(0, value), '"');
    for (const char letter : word.substr(value)) {
        text += letter == '"' || letter == '\\' ? std::string{'\\', letter} : std::string{letter};
    }
    return text + '"';
}

template <typename Integer> std::optional<std::int64_t> integerIn(std::string_view text) {
    dropPrefix(text, "+");
    Integer value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc() && end == text.data() + text.size() ? std::optional<std::int64_t>(value) : std::nullopt;
}

[[noreturn]] void refuse(std::string_view word, std::string_view expected) {
    throw Error(Error::Kind::Usage, concat("the XLA flag '", printable(word), "' needs ", expected));
}

void setJitLevel(XlaFlags& flags, std::string_view word, std::string_view value) {
    if (value == "fusible") {
        flags.opsToCluster = "FUSIBLE";
        value = "1";
    }
    const bool singleGpuOnly = value.ends_with(')') && dropPrefix(value, "single-gpu(");
    const auto level = integerIn<std::int32_t>(value.substr(0, value.size() - (singleGpuOnly ? 1 : 0)));
    if (!level) {
        refuse(word, "a level such as =2, or =fusible or =single-gpu(2)");
    }
    flags.singleGpuLevel = static_cast<int>(*level);
    flags.generalLevel = singleGpuOnly ? flags.generalLevel : flags.singleGpuLevel;
}

/// Booleans and integers as a number; 0 for text.
std::int64_t numberIn(std::string_view word, ValueKind kind, std::optional<std::string_view> value) {
    if (kind == ValueKind::Boolean) {
        const std::string text = lowered(value.value_or("true"));
        if (!isOneOf(text, {"true", "false", "1", "0"})) {
            refuse(word, "=true, =false or no value");
        }
        return text == "true" || text == "1" ? 1 : 0;
    }
    if (!value) {
        refuse(word, "a value, given after '='");
    }
    if (kind == ValueKind::Text) {
        return 0;
    }
    const auto number = kind == ValueKind::Int32 ? integerIn<std::int32_t>(*value) : integerIn<std::int64_t>(*value);
    if (!number) {
        refuse(word, kind == ValueKind::Int32 ? "a whole number of at most 32 bits" : "a whole number");
    }
    return *number;
}

void readWord(XlaFlags& flags, std::string_view word) {
    const std::size_t equals = word.find('=');
    const std::string_view name = word.substr(0, equals);
    const auto known = knownFlags().find(name);
    if (known == knownFlags().end()) {
        flags.unknown.emplace_back(word);
        return;
    }
    const auto value = equals == std::string_view::npos ? std::nullopt : std::optional(word.substr(equals + 1));
    const std::int64_t number = numberIn(word, known->second, value);
    if (name == XlaFlags::autoJit) {
        setJitLevel(flags, word, *value);
    } else if (name == XlaFlags::cpuJit) {
        flags.cpuGlobalJit = number != 0;
    } else if (name == "--tf_xla_min_cluster_size") {
        flags.minClusterSize = number;
    } else if (name == "--tf_xla_max_cluster_size") {
        flags.maxClusterSize = number;
    } else if (name == "--tf_xla_clustering_fuel") {
        flags.fuel = number;
    } else if (name == "--tf_xla_ops_to_cluster") {
        flags.opsToCluster = *value;
    } else if (name == "--tf_xla_cluster_exclude_ops") {
        flags.excludedOps = *value;
    } else if (name == "--tf_xla_disable_deadness_safety_checks_for_debugging") {
        flags.skipDeadnessChecks = number != 0;
    } else if (name == "--tf_xla_disable_resource_variable_safety_checks_for_debugging") {
        flags.skipResourceChecks = number != 0;
    } else if (name == "--tf_xla_compile_on_demand") {
        flags.compileOnDemand = number != 0;
    }
}

} // namespace

XlaFlags XlaFlags::parse(std::string_view pasted) {
    XlaFlags flags{.text = valueOf(pasted)};
    flags.isFile = !flags.text.empty() && !flags.text.starts_with('-');
    if (flags.isFile) {
        readFlagsFile(flags);
    } else {
        readFlags(flags, flags.text);
    }
    for (const std::string& word : flags.words) {
        readWord(flags, word);
    }
    return flags;
}

const std::vector<std::string_view>& XlaFlags::knownNames() {
    static const auto names = [] {
        std::vector<std::string_view> all;
        for (const auto& [name, kind] : knownFlags()) {
            all.emplace_back(name);
        }
        return all;
    }();
    return names;
}

bool XlaFlags::jitIsOn(bool setJit, bool singleGpuGraph) const {
    const int level = singleGpuGraph ? singleGpuLevel : generalLevel;
    return level == 0 ? setJit : level != -1;
}

bool XlaFlags::remapperSeesCpuJit() const { return text == cpuJit; }

std::string_view XlaFlags::find(std::string_view name) const {
    const auto found = std::ranges::find(words.rbegin(), words.rend(), name, flagName);
    return found == words.rend() ? std::string_view() : *found;
}

std::string XlaFlags::replacing(std::string_view name, std::string_view word) const {
    std::vector<std::string> kept;
    for (const std::string& each : words) {
        kept.push_back(spelt(flagName(each) == name ? std::exchange(word, {}) : each));
    }
    kept.push_back(spelt(word));
    std::erase(kept, "");
    return join(kept, " ");
}

std::string XlaFlags::selfContained() const {
    const std::string value = isFile && fileFailure.empty() ? replacing({}, {}) : text;
    // The remapper never looks into a file, and it does not know this spelling either.
    return isFile && value == cpuJit ? value + "=true" : value;
}

std::string_view flagName(std::string_view word) { return word.substr(0, word.find('=')); }

} // namespace jitscope
