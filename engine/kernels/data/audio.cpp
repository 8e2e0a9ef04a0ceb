#include "engine/kernels/core/parallel.h"
#include "engine/kernels/data/families.h"
#include "engine/kernels/math/fourier.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>

namespace jitscope::kernels {
namespace {

using std::numbers::pi;

/// A little-endian number of `size` bytes.
std::uint32_t numberAt(std::string_view bytes, std::size_t offset, std::size_t size) {
    require(offset + size <= bytes.size(), "the WAV data is cut short");
    std::uint32_t value = 0;
    for (std::size_t i = size; i-- > 0;) {
        value = value << 8U | static_cast<unsigned char>(bytes[offset + i]);
    }
    return value;
}

std::string_view wavChunk(std::string_view wav, std::string_view id) {
    constexpr std::size_t firstChunk = 12;
    require(wav.size() >= firstChunk && wav.starts_with("RIFF") && wav.substr(8, 4) == "WAVE",
            "the input is not a WAV file");
    for (std::size_t at = firstChunk; at < wav.size();) {
        const std::size_t size = numberAt(wav, at + 4, 4);
        require(size <= wav.size() - at - 8, "the WAV data is cut short");
        if (wav.substr(at, 4) == id) {
            return wav.substr(at + 8, size);
        }
        at += 8 + size + size % 2;
    }
    fail("the WAV file has no '", id, "' chunk");
}

void decodeWav(Context& context) {
    const std::string& wav = context.input(0).item<std::string>();
    const std::string_view format = wavChunk(wav, "fmt ");
    const std::int64_t channels = numberAt(format, 2, 2);
    require(numberAt(format, 0, 2) == 1 && numberAt(format, 14, 2) == 16 && channels > 0,
            "only WAV files of 16-bit PCM samples can be decoded");
    const std::string_view data = wavChunk(wav, "data");
    const std::int64_t frames = std::ssize(data) / (2 * channels);
    const auto desired = [&](std::string_view attr, std::int64_t stored) {
        return context.attr(attr).asInt() == -1 ? stored : context.attr(attr).asInt();
    };
    Tensor audio =
        Tensor::zeros(DataType::Float32, {desired("desired_samples", frames), desired("desired_channels", channels)});
    float* out = audio.mutableData<float>();
    for (std::int64_t frame = 0; frame < std::min(frames, audio.dim(0)); ++frame) {
        for (std::int64_t channel = 0; channel < audio.dim(1); ++channel) {
            const auto sample = std::size_t(frame * channels + std::min(channel, channels - 1));
            *out++ = float(static_cast<std::int16_t>(numberAt(data, 2 * sample, 2))) / 32768;
        }
    }
    context.setOutput(0, std::move(audio));
    context.setOutput(1, Tensor::scalar(static_cast<std::int32_t>(numberAt(format, 4, 4))));
}

void spectrogram(Context& context) {
    const Tensor& audio = context.input(0, 2);
    const std::int64_t window = context.attr("window_size").asInt();
    const std::int64_t stride = context.attr("stride").asInt();
    require(window > 1 && stride > 0, "window_size must be above 1, and stride above 0");
    requireRoom(window, 8 * sizeof(double), "a window");
    const std::size_t length = std::bit_ceil(std::size_t(window));
    const std::int64_t channels = audio.dim(1);
    const std::int64_t frames = audio.dim(0) < window ? 0 : 1 + (audio.dim(0) - window) / stride;
    const auto bins = std::int64_t(length / 2 + 1);
    auto* const out = context.allocate(0, DataType::Float32, {channels, frames, bins}).mutableData<float>();

    const FourierTransform transform(length);
    std::vector<double> hann;
    for (std::int64_t i = 0; i < window; ++i) {
        hann.push_back(0.5 - 0.5 * std::cos(2 * pi * double(i) / double(window)));
    }
    const bool isSquared = context.attr("magnitude_squared").isTrue();
    const auto* const samples = audio.data<float>();
    parallelFor(channels * frames, 50 * window, [&](std::int64_t begin, std::int64_t end) {
        FourierTransform::Signal values;
        FourierTransform::Signal scratch;
        for (std::int64_t row = begin; row < end; ++row) {
            const float* const first = samples + row % frames * stride * channels + row / frames;
            values.assign(length, 0);
            for (std::size_t i = 0; i < hann.size(); ++i) {
                values[i] = first[std::int64_t(i) * channels] * hann[i];
            }
            transform.forward(values, scratch);
            std::transform(values.begin(), values.begin() + bins, out + row * bins, [&](std::complex<double> value) {
                return static_cast<float>(isSquared ? std::norm(value) : std::sqrt(std::norm(value)));
            });
        }
    });
}

/// Triangular filters that are evenly spaced in mel. Each bin lies on the falling side of one and the rising side
/// of the next.
class MelFilters {
public:
    MelFilters(const Context& context, std::int64_t bins, double sampleRate)
        : m_count(context.attr("filterbank_channel_count").asInt()) {
        const double low = context.attr("lower_frequency_limit").asFloat();
        const double high = context.attr("upper_frequency_limit").asFloat();
        require(m_count > 0 && bins > 1 && sampleRate > 0 && low >= 0 && high > low && std::isfinite(high),
                "the filter bank cannot be built from these settings");
        requireRoom(m_count, sizeof(double), "a filter bank");
        const auto mel = [](double hertz) { return 1127 * std::log1p(hertz / 700); };
        const double spacing = (mel(high) - mel(low)) / double(m_count + 1);
        const double hertzPerBin = 0.5 * sampleRate / double(bins - 1);
        require(high / hertzPerBin < double(bins), "upper_frequency_limit is above half the sample rate");
        for (auto bin = std::int64_t(1.5 + low / hertzPerBin); bin <= std::int64_t(high / hertzPerBin); ++bin) {
            const double position = (mel(double(bin) * hertzPerBin) - mel(low)) / spacing;
            const auto rising = std::clamp<std::int64_t>(std::int64_t(position), 0, m_count);
            m_taps.push_back({bin, std::size_t(rising), position - double(rising)});
        }
    }

    [[nodiscard]] std::vector<double> logEnergies(const float* power) const {
        // One more at each end, for the outer sides of the first and the last filter.
        std::vector<double> sums(std::size_t(m_count) + 2);
        for (const Tap& tap : m_taps) {
            const double magnitude = std::sqrt(double(power[tap.bin]));
            const double falling = magnitude * (1 - tap.weight);
            sums[tap.rising] += falling;
            sums[tap.rising + 1] += magnitude - falling;
        }
        std::vector<double> logs(sums.begin() + 1, sums.end() - 1);
        std::ranges::transform(logs, logs.begin(), [](double sum) { return std::log(std::max(sum, 1e-12)); });
        return logs;
    }
    [[nodiscard]] std::int64_t count() const { return m_count; }

private:
    struct Tap {
        std::int64_t bin;
        std::size_t rising;
        double weight;
    };

    std::int64_t m_count;
    std::vector<Tap> m_taps;
};

void mfcc(Context& context) {
    const Tensor& power = context.input(0, 3);
    const MelFilters filters(context, power.dim(2), double(context.input(1).toInteger()));
    const std::int64_t count = context.attr("dct_coefficient_count").asInt();
    require(count > 0 && count <= filters.count(), "dct_coefficient_count must be from 1 to the number of filters");
    Tensor basis(DataType::Float64, {count, filters.count()});
    auto* cosine = basis.mutableData<double>();
    const auto size = double(filters.count());
    for (std::int64_t k = 0; k < count; ++k) {
        for (std::int64_t i = 0; i < filters.count(); ++i) {
            *cosine++ = std::sqrt(2 / size) * std::cos(pi / size * double(k) * (double(i) + 0.5));
        }
    }
    auto* out = context.allocate(0, DataType::Float32, power.dims().with(2, count)).mutableData<float>();
    for (std::int64_t frame = 0; frame < power.dim(0) * power.dim(1); ++frame) {
        const std::vector<double> logs = filters.logEnergies(power.data<float>() + frame * power.dim(2));
        for (std::int64_t k = 0; k < count; ++k) {
            *out++ =
                float(std::inner_product(logs.begin(), logs.end(), basis.data<double>() + k * filters.count(), 0.0));
        }
    }
}

} // namespace

void registerAudio(Registry& registry) {
    registry.beginFamily("Audio");
    registry.add("DecodeWav", types::float32, decodeWav);
    registry.add("AudioSpectrogram", types::float32, spectrogram);
    registry.add("Mfcc", types::float32, mfcc);
}

} // namespace jitscope::kernels
