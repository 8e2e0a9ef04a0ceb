import tensorflow as tf
from recorder import FLOAT, INDICES, SIGNED, given, some


def cases(s):
    onednn_layers(s)
    s.op("_TensorToHashBucketFast", given([[0, 7], [-128, 127]]), types=SIGNED, num_buckets=999)
    for source, target in (("NHWC", "NCHW"), ("NCDHW", "NDHWC")):
        formats = {"src_format": source, "dst_format": target, "types": INDICES}
        rank = len(source)
        s.op("DataFormatDimMap", given([[0, 1, 2], [3, -1, -rank]]), case=source, **formats)
        s.op("DataFormatVecPermute", given(list(range(5, 5 + rank))), case=source, **formats)
        s.op("DataFormatVecPermute", given([[i, 10 * i] for i in range(rank)]), case=f"{source}_pairs", **formats)


def onednn_layers(s):
    def normalized(x, axes, scale, offset):
        return tf.nn.batch_normalization(x, *tf.nn.moments(x, axes, keepdims=True), offset, scale, 1e-3)

    s.op("_MklLayerNorm", some(2, 3, 5), some(5), some(5), epsilon=1e-3, types=FLOAT,
         like=lambda x, scale, offset: normalized(x, [2], scale, offset))
    s.op("_MklFusedInstanceNorm", some(2, 3, 2, 4), some(4), some(4), epsilon=1e-3, reduction_axes=[1, 2],
         fused_ops=["Relu"], types=FLOAT,
         like=lambda x, scale, offset: tf.nn.relu(normalized(x, [1, 2], scale, offset)))
    s.op("_MklFusedBatchMatMulV2", some(2, 2, 3, 4), some(2, 2, 3, 4), (some(), some(2, 1, 3, 3)), adj_y=True,
         fused_ops=["Mul", "Add"], types=FLOAT,
         like=lambda x, y, args: tf.matmul(x, y, False, True) * args[0] + args[1])
