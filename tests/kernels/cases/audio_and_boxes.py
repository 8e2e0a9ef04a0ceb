import io
import wave

import numpy as np

from recorder import FLOAT, Typed, given, some


def wav(channels, frames):
    data = io.BytesIO()
    with wave.open(data, "wb") as file:
        file.setparams((channels, 2, 8000, 0, "NONE", ""))
        file.writeframes(np.linspace(-32768, 32767, channels * frames).astype("<i2").tobytes())
    return data.getvalue()


def cases(s):
    s.op("DecodeWav", wav(2, 5), types=FLOAT)
    s.op("DecodeWav", wav(2, 5), desired_channels=3, desired_samples=7, case="padded", types=FLOAT)
    s.op("DecodeWav", wav(2, 5), desired_channels=1, desired_samples=3, case="cropped", types=FLOAT)
    s.op("DecodeWav", wav(1, 5)[:-3], case="cut_short", types=FLOAT, fails="cut short")
    s.op("AudioSpectrogram", some(40, 2), window_size=12, stride=7, types=FLOAT)
    s.op("AudioSpectrogram", some(16, 1), window_size=16, stride=1, magnitude_squared=True, case="squared", types=FLOAT)
    s.op("AudioSpectrogram", some(5, 1), window_size=8, stride=1, case="too_short", types=FLOAT)
    s.op("Mfcc", some(2, 2, 129, low=0), 16000, types=FLOAT)
    s.op("Mfcc", some(1, 1, 33, low=0), 8000, lower_frequency_limit=300, filterbank_channel_count=6,
         dct_coefficient_count=6, case="few_filters", types=FLOAT)

    boxes = Typed(lambda c: c.feed(np.hstack([c.random((30, 2), 0, 2), c.random((30, 2), 1.5, 4)])))
    scores = some(30, low=0, high=1)
    s.op("NonMaxSuppression", boxes, scores, 4, iou_threshold=0.3, types=FLOAT)
    s.op("NonMaxSuppressionV2", boxes, scores, 99, 0.4, types=FLOAT)
    s.op("NonMaxSuppressionV2", some(0, 4), some(0), 9, 0.4, case="empty", types=FLOAT)
    s.op("NonMaxSuppressionV2",
         given([[0, 0, 2, 1], [0, 0, 1, 1]]),
         given([2, 1]),
         9,
         0.5,
         case="at_the_limit",
         types=FLOAT)
    s.op("NonMaxSuppressionV3", boxes, scores, 99, 0.4, 0.5, types=["float32", "float16"])
    s.op("NonMaxSuppressionV4", boxes, scores, 20, 0.2, 0.25, pad_to_max_output_size=True, types=FLOAT)
    s.op("NonMaxSuppressionV5", boxes, scores, 20, 0.3, 0.1, 0.0, types=FLOAT)
    s.op("NonMaxSuppressionV5", boxes, scores, 20, 0.3, 0.1, 0.5, case="soft", types=FLOAT, slack=8)
    s.op("NonMaxSuppressionWithOverlaps", some(8, 8, low=0, high=1), some(8), 5, 0.7, -3.0, types=FLOAT)

    def corners(*shape):
        return Typed(lambda c: c.feed(np.concatenate([c.random((*shape, 2), -0.25, 0.5),
                                                      c.random((*shape, 2), 0.5, 1.25)], -1)))

    # The order of equal scores is not defined.
    distinct = Typed(lambda c: c.feed(c.array(c.rng.permutation(48).reshape(2, 8, 3) / 64)))
    s.op("CombinedNonMaxSuppression", corners(2, 8, 1), distinct, 3, 7, 0.4, 0.1, types=FLOAT)
    s.op("CombinedNonMaxSuppression", corners(2, 8, 3), distinct, 2, 9, 0.3, 0.5, pad_per_class=True, clip_boxes=False,
         case="by_class", types=FLOAT)
    s.op("CombinedNonMaxSuppression", corners(2, 8, 2), distinct, 2, 9, 0.3, 0.5, case="misfit", types=FLOAT,
         fails="the boxes must have the shape")
