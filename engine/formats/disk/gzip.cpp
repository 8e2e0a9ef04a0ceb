#include "engine/formats/disk/gzip.h"

#include "engine/formats/disk/files.h"
#include "engine/graph/basics/text.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <memory>

namespace jitscope {
namespace {

constexpr int gzipWindowBits = MAX_WBITS + 16;
constexpr std::size_t pieceBytes = std::size_t{1} << 18U;

using StreamGuard = std::unique_ptr<z_stream, int (*)(z_stream*)>;

void setInput(z_stream& stream, std::string_view bytes) {
    stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream.avail_in = static_cast<uInt>(bytes.size());
}

StreamGuard startInflating(z_stream& stream, std::string_view packed) {
    if (inflateInit2(&stream, gzipWindowBits) != Z_OK) {
        throw std::bad_alloc();
    }
    setInput(stream, packed);
    return {&stream, inflateEnd};
}

/// Runs one step of zlib and appends what it gives.
int pump(z_stream& stream, std::string& out, int (*step)(z_stream*, int), int flush) {
    const std::size_t offset = out.size();
    out.resize(offset + pieceBytes);
    stream.next_out = reinterpret_cast<Bytef*>(&out[offset]);
    stream.avail_out = pieceBytes;
    const int status = step(&stream, flush);
    out.resize(out.size() - stream.avail_out);
    return status;
}

/// The size that the trailer claims, as far as that can be trusted.
std::size_t likelySize(std::string_view packed) {
    std::size_t claimed = 0;
    for (std::size_t back = 1; back <= std::min<std::size_t>(packed.size(), 4); ++back) {
        claimed = claimed << 8U | static_cast<unsigned char>(packed[packed.size() - back]);
    }
    return std::min({claimed, packed.size() * maxUnpackingRatio, freelyUnpackedBytes});
}

} // namespace

bool isGzipped(std::string_view bytes) { return bytes.starts_with("\x1F\x8B"); }

std::string gunzip(std::string_view packed, const std::filesystem::path& path, const Job& job,
                   std::size_t* unpackedBytes) {
    z_stream stream{};
    const StreamGuard guard = startInflating(stream, packed);
    std::string out;
    out.reserve(likelySize(packed) + 2 * pieceBytes);
    while (true) {
        job.throwIfStopped();
        const int status = pump(stream, out, inflate, Z_NO_FLUSH);
        if (unpackedBytes != nullptr) {
            *unpackedBytes += pieceBytes - stream.avail_out;
        }
        const std::size_t consumed = packed.size() - stream.avail_in;
        if (out.size() > maxFileBytes) {
            throw fileError(path, "it unpacks to more than the limit of 2 GiB");
        }
        if (out.size() > std::max(freelyUnpackedBytes, consumed * maxUnpackingRatio)) {
            throw fileError(path, concat("it unpacks to more than the limit of ", maxUnpackingRatio,
                                         " times its size; if you trust it, gunzip it first"));
        }
        if (status == Z_STREAM_END) {
            // Parallel packers write several members in a row.
            if (!isGzipped(packed.substr(consumed))) {
                return out;
            }
            inflateReset(&stream);
        } else if (status != Z_OK) {
            throw fileError(path, status == Z_BUF_ERROR ? "the gzip data is truncated" : "the gzip data is damaged");
        }
    }
}

std::string gunzipStart(std::string_view packed) {
    z_stream stream{};
    const StreamGuard guard = startInflating(stream, packed);
    std::string out;
    pump(stream, out, inflate, Z_NO_FLUSH);
    return out;
}

std::string gzip(std::string_view bytes) {
    constexpr int memoryLevel = 8;
    z_stream stream{};
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzipWindowBits, memoryLevel, Z_DEFAULT_STRATEGY) !=
        Z_OK) {
        throw std::bad_alloc();
    }
    const StreamGuard guard(&stream, deflateEnd);
    setInput(stream, bytes);
    std::string out;
    while (pump(stream, out, deflate, Z_FINISH) == Z_OK) {
    }
    return out;
}

std::string readUnpacked(const std::filesystem::path& path, const Job& job, std::size_t* unpackedBytes) {
    std::string bytes = readFile(path, job);
    return isGzipped(bytes) ? gunzip(bytes, path, job, unpackedBytes) : std::move(bytes);
}

} // namespace jitscope
