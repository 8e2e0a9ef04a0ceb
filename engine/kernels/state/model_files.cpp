#include "engine/kernels/state/model_files.h"

#include "engine/formats/checkpoints/checkpoint.h"
#include "engine/formats/disk/files.h"
#include "engine/formats/model_folder.h"
#include "engine/graph/basics/text.h"
#include "engine/kernels/state/families.h"
#include "engine/kernels/state/handles.h"

namespace jitscope::kernels {
namespace {

namespace fs = std::filesystem;

struct OpenCheckpoint : Payload {
    explicit OpenCheckpoint(std::shared_ptr<const Checkpoint> opened) : checkpoint(std::move(opened)) {}
    [[nodiscard]] std::string describe() const override { return "a checkpoint"; }

    std::shared_ptr<const Checkpoint> checkpoint;
};

struct SharedFolder : Payload {
    explicit SharedFolder(const Model& model) : folder(model) {}
    [[nodiscard]] std::string describe() const override { return "a folder"; }

    ModelFolder folder;
};

constexpr std::string_view folderKey = "model\nfolder";

std::string checkpointKey(const std::string& prefix) { return concat("checkpoint\n", prefix); }

const ModelFolder* folderOf(const Resources& resources) {
    const PayloadPtr shared = resources.find(folderKey);
    const auto* found = dynamic_cast<const SharedFolder*>(shared.get());
    return found != nullptr ? &found->folder : nullptr;
}

fs::path insideModelFolder(const Resources& resources, const std::string& path) {
    const ModelFolder* folder = folderOf(resources);
    const std::optional<fs::path> file = folder != nullptr ? folder->resolve(path) : std::nullopt;
    require(file.has_value(), "a model may read only inside its own folder, and '", path, "' leads out of it");
    return file.value_or("");
}

std::shared_ptr<const Checkpoint> checkpointAt(Resources& resources, const std::string& prefix) {
    const PayloadPtr open = resources.findOrCreate(checkpointKey(prefix), [&] {
        insideModelFolder(resources, prefix + ".index");
        std::shared_ptr<const Checkpoint> checkpoint = Checkpoint::open(folderOf(resources)->path() / prefix);
        for (const fs::path& file : checkpoint->files()) {
            insideModelFolder(resources, file.string());
        }
        return std::make_shared<OpenCheckpoint>(std::move(checkpoint));
    });
    return static_cast<const OpenCheckpoint&>(*open).checkpoint;
}

void restore(Context& context) {
    const auto checkpoint = checkpointAt(context.resources, context.input(0).item<std::string>());
    const std::vector<DataType>& dtypes = context.attr("dtypes").asList().types;
    const auto keys = context.input(1, 1).values<std::string>();
    const auto slices = context.input(2, 1).values<std::string>();
    require(keys.size() == dtypes.size() && slices.size() == dtypes.size(), "there are ", dtypes.size(), " types for ",
            keys.size(), " names and ", slices.size(), " slices");
    for (std::size_t i = 0; i < keys.size(); ++i) {
        context.job.throwIfStopped();
        if (const Checkpoint::Entry* entry = checkpoint->find(keys[i])) {
            requireRoom(static_cast<std::int64_t>(entry->bytes), 1, "a stored tensor");
        }
        const Literal stored = checkpoint->read(keys[i], slices[i]);
        require(stored.type == dtypes[i], "the checkpoint holds '", keys[i], "' as ", stored.type, ", not ", dtypes[i]);
        context.setOutput(static_cast<int>(i), Tensor::fromLiteral(stored));
    }
}

} // namespace

void shareModelFolder(Resources& resources, const Model& model) {
    resources.findOrCreate(folderKey, [&] { return std::make_shared<SharedFolder>(model); });
}

void shareCheckpoint(Resources& resources, std::shared_ptr<const Checkpoint> checkpoint) {
    resources.findOrCreate(checkpointKey(checkpoint->prefix().string()),
                           [&] { return std::make_shared<OpenCheckpoint>(checkpoint); });
}

std::string readModelFile(const Resources& resources, const std::string& path, const Job& job) {
    const fs::path file = insideModelFolder(resources, path);
    require(fs::is_regular_file(file), "there is no file '", path, "' in the model's folder");
    return readFile(file, job);
}

void registerModelFiles(Registry& registry) {
    registry.beginFamily("Checkpoints and assets");
    registry.add("RestoreV2", types::plain | types::string, restore);
    registry.add("ReadFile", types::string, [](Context& context) {
        const std::string& path = context.input(0).item<std::string>();
        context.setOutput(0, Tensor::scalar(readModelFile(context.resources, path, context.job)));
    });
}

} // namespace jitscope::kernels
