import tensorflow as tf

from recorder import FLOAT, FLOATS, INF, NAN, NUMBERS, given, raw, some


def per_channel(low=-2):
    return some(3, low=low, high=2, dtype="float32")


def sequences(s):
    places, labels = [[0, 0], [0, 1], [0, 2], [1, 0], [1, 1], [2, 0], [3, 0], [3, 1]], [1, 1, 0, 2, 3, 1, 0, 0]
    for name, attrs in {"": {}, "collapsed": {"preprocess_collapse_repeated": True},
                        "unmerged": {"ctc_merge_repeated": False}}.items():
        s.op("CTCLoss", some(6, 4, 4), places, labels, [6, 4, 3, 2], case=name, types=FLOAT, slack=4, **attrs)
    s.op("CTCLoss", some(6, 4, 4), places, labels, [2, 4, 0, 5], ignore_longer_outputs_than_inputs=True,
         case="ignored", types=FLOAT, slack=4)
    s.op("CTCLoss", some(6, 4, 4), places, labels, [2, 4, 3, 5], case="too_long", types=FLOAT, fails="only 2 steps")
    s.op("CTCLoss", some(6, 4, 4), places, labels, [7, 4, 3, 5], case="past_end", types=FLOAT, fails="out of range")
    s.op("CTCGreedyDecoder", some(8, 3, 3), [8, 0, 5], types=["float32", "float64"])
    s.op("CTCGreedyDecoder", some(8, 3, 3), [8, 7, 5], merge_repeated=True, blank_index=0, case="merged", types=FLOAT)


def cases(s):
    sequences(s)
    s.op("BiasAdd", some(2, 2, 3), some(3), types=NUMBERS)
    s.op("BiasAdd", some(2, 3, 2, 2), some(3), data_format="NCHW", case="channels_first", types=FLOAT)
    s.op("BiasAdd", some(2, 3), some(1), case="misfit", types=FLOAT, fails="the bias must have the shape [3]")
    s.op("BiasAddV1", some(2, 3), some(3), types=FLOAT)
    s.op("BiasAddGrad", some(2, 2, 3), types=NUMBERS)
    s.op("BiasAddGrad", some(2, 3, 2, 2), data_format="NCHW", case="channels_first", types=FLOAT)

    parameters = (per_channel(), per_channel(), per_channel(), per_channel(0.5))
    for version, training in [(v, t) for v in ("", "V2", "V3") for t in (False, True)]:
        settings = {"is_training": training, "epsilon": 0.01, "case": "training" if training else "", "types": FLOATS}
        s.op(f"FusedBatchNorm{version}", some(2, 2, 2, 3), *parameters, outputs=5 if training else 3, **settings)
        spare = (per_channel(),) if version == "V3" else ()
        s.op(f"FusedBatchNormGrad{version}", some(2, 2, 2, 3), some(2, 2, 2, 3), *parameters[1:], *spare, outputs=3,
             floor=4, **settings)
    s.op("FusedBatchNormV3", some(2, 3, 2, 2), *parameters, data_format="NCHW", exponential_avg_factor=0.25,
         case="running_average", outputs=3, types=FLOAT)
    s.op("FusedBatchNormV3", some(2, 2, 1, 2, 3), *parameters, data_format="NDHWC", case="volumes", outputs=3,
         types=FLOAT)
    s.op("FusedBatchNormV3", some(0, 2, 2, 3), *parameters, case="empty", outputs=3, types=FLOAT)
    s.op("_FusedBatchNormEx", some(1, 2, 2, 3), *parameters, (some(1, 2, 2, 3),), activation_mode="Relu", outputs=1,
         is_training=False, types=FLOAT,
         like=lambda *args: tf.nn.relu(raw("FusedBatchNormV3", *args[:5], is_training=False)[0] + args[5][0]))

    response = {"depth_radius": 2, "bias": 1.5, "alpha": 0.3, "beta": 0.75, "types": FLOATS}
    s.op("LRN", some(1, 2, 1, 7), **response)
    s.op("LRNGrad", some(1, 2, 1, 7), some(1, 2, 1, 7), some(1, 2, 1, 7), **response)

    edges = [[1000, 1001, -1000], [-INF, 0, 1], [-INF] * 3, [INF, 0, 1], [NAN, 0, 1]]
    for op in ("Softmax", "LogSoftmax"):
        s.op(op, some(2, 2, 3), types=FLOATS, floor=0.1)
        s.op(op, some(2, 70, low=-15, high=15), case="long_rows", types=FLOAT, floor=0.01)
        s.op(op, given(edges), case="edges", types=FLOAT, floor=0.01)
        s.op(op, some(2, 0), case="empty", types=FLOAT)
    s.op("SoftmaxCrossEntropyWithLogits", some(3, 4), some(3, 4, low=0, high=1), types=FLOATS)
    s.op("SoftmaxCrossEntropyWithLogits", some(3, 4), some(4, low=0, high=1), case="broadcast", types=FLOAT)
    s.op("SparseSoftmaxCrossEntropyWithLogits", some(3, 4), given([3, 0, 1], "int64"), types=FLOATS)
    s.op("SparseSoftmaxCrossEntropyWithLogits", some(1, 4), given([4], "int32"), case="outside", types=FLOAT,
         fails="label value of 4")
