#!/usr/bin/env python3
"""Writes cases.pbtxt.gz: small uses of many ops, each node with the shapes that TensorFlow infers for it.

Run it with a Python that has TensorFlow 2.19. Nodes named value/... also record their integer value.
"""
import gzip
from pathlib import Path

import tensorflow as tf
from google.protobuf import text_format

raw = tf.raw_ops
v1 = tf.compat.v1


def fed(*shape, dtype=tf.float32):
    return v1.placeholder(dtype, shape)


def arrays(x, image):
    tf.reshape(x, [-1, 5]), tf.reshape(fed(2, 6), [3, -1]), tf.expand_dims(x, -2), tf.squeeze(fed(1, 3, 1), [-1])
    tf.squeeze(fed(1, 3, 1)), tf.stack([x, x], 1), tf.unstack(x, axis=1), tf.concat([x, x], -1), tf.concat([x, x], 0)
    raw.Concat(concat_dim=1, values=[x, x]), tf.transpose(x, [2, 0, 1]), tf.tile(x, [1, 2, 3]), tf.reverse(x, [1])
    tf.pad(x, [[0, 0], [1, 2], [3, 0]]), tf.pad(x, [[0, 0], [1, 2], [3, 0]], "REFLECT"), tf.zeros_like(x)
    raw.MirrorPadGrad(input=x, paddings=[[0, 0], [1, 0], [1, 1]], mode="REFLECT"), tf.fill([2, 3], 1.0)
    tf.one_hot(fed(None, 2, dtype=tf.int32), 7, axis=1), tf.bitcast(x, tf.uint8), tf.bitcast(fed(3, 2), tf.float64)
    tf.broadcast_to(fed(5), [2, 5]), tf.where(x > 0), tf.where(x > 0, x, 1.0), tf.shape_n([x, image]), tf.range(2, 9, 3)
    tf.linalg.tensor_diag_part(fed(2, 3, 2, 3)), tf.unique(fed(4)), tf.identity_n([x, image])
    tf.ensure_shape(x, [9, 4, 5])
    raw.Empty(shape=[2, 3], dtype=tf.float32), raw.XlaSplitND(input=fed(4, 5), N=4, num_splits=[2, 2], paddings=[0, 1])
    raw.XlaConcatND(inputs=[fed(2, 3)] * 2, num_concats=[1, 2], paddings=[0, 1])


def slices(x):
    x[:, 1], x[..., ::-2], x[:, None, 1:-1], x[0, ..., None], x[:, 7:], x[:, -9:2, 4:0:-3]
    tf.slice(x, [0, 1, 1], [-1, -1, 2]), tf.split(x, 2, 1), tf.split(x, [1, -1, 2], 2)
    ids = fed(2, 3, dtype=tf.int32)
    tf.gather(x, ids, axis=1), tf.gather(fed(2, 7, 5), ids, batch_dims=1), tf.gather_nd(x, fed(6, 2, dtype=tf.int32))
    tf.math.top_k(x, 2), tf.math.unsorted_segment_sum(fed(2, 3, 4), ids, 6), tf.math.segment_mean(x, [0, 0, 1])
    tf.dynamic_stitch([[0, 2], [1]], [fed(2, 5), fed(1, 5)]), raw.ApproxTopK(input=fed(3, 9), k=2)


def maths(x):
    x + fed(4, 1), fed(None, 1) * fed(1, 3), tf.add_n([x, fed(8, None, 5)]), tf.tanh(x), tf.argmax(x, 1)
    tf.reduce_sum(x, [-1, 0]), tf.reduce_mean(x, 1, keepdims=True), tf.reduce_max(x), tf.cumsum(x), tf.nn.l2_loss(x)
    tf.matmul(fed(3, None), fed(3, 7), transpose_a=True), tf.matmul(x, fed(1, 2, 5), transpose_b=True)
    tf.einsum("abc,cde->abde", x, fed(5, 2, 3)), tf.einsum("...c,dc->d...", x, fed(2, 5))


def networks(image):
    kernel, channels = fed(3, 2, 4, 6), fed(4)
    results = [tf.nn.conv2d(image, kernel, 2, "SAME"), tf.nn.conv2d(image, kernel, [1, 2, 3, 1], "VALID"),
               tf.nn.conv2d(image, kernel, 1, [[0, 0], [1, 2], [0, 3], [0, 0]], dilations=2),
               tf.nn.depthwise_conv2d(image, kernel, [1, 1, 1, 1], "VALID"), tf.nn.bias_add(image, channels),
               tf.nn.max_pool2d(image, 3, 2, "VALID"), tf.nn.avg_pool2d(image, 3, 2, "SAME"), tf.nn.lrn(image),
               v1.nn.fused_batch_norm(image, channels, channels)[0], tf.nn.relu6(image)]
    tf.gradients([tf.reduce_sum(result) for result in results], [image, kernel, channels])
    tf.nn.conv2d(fed(1, 4, 9, 9), kernel, 1, "VALID", "NCHW"), tf.nn.conv3d(fed(1, 5, 6, 7, 2), fed(2, 2, 2, 2, 3),
                                                                            [1, 1, 2, 1, 1], "VALID")
    tf.image.resize(image, [5, 6]), tf.nn.depth_to_space(image, 2), tf.nn.space_to_depth(image, 2)
    tf.batch_to_space(tf.space_to_batch(image, [2, 3], [[0, 0], [1, 1]]), [2, 3], [[0, 2], [0, 0]])
    raw.SparseSoftmaxCrossEntropyWithLogits(features=fed(3, 5), labels=fed(3, dtype=tf.int32))


def state_and_control(x):
    table = tf.Variable(tf.random.normal([10, 3]))
    tf.gather(table, [[1, 2]]), table.read_value(), v1.Variable(tf.zeros([2]), use_resource=False).assign([1.0, 2.0])
    tf.cond(fed(dtype=tf.bool), lambda: fed(2, 3), lambda: fed(2, 4)), tf.function(lambda t: t[:, 0] * 2)(x)
    tf.while_loop(lambda i, t: i < 3, lambda i, t: (i + 1, tf.concat([t, t], 0)), (0, fed(1, 2)),
                  (tf.TensorShape([]), tf.TensorShape([None, 2])))
    tf.map_fn(lambda row: row * 2, fed(3, 5)), tf.strings.lower(fed(2, dtype=tf.string))


def integers():
    dims = raw.Shape(input=tf.random.normal([2, 3, 4]))
    table = tf.reshape(tf.range(6), [2, 3])
    return [dims[::-1], dims[-1], tf.reduce_prod(dims[1:]), tf.concat([dims, [7]], 0), tf.stack([dims, dims], 1),
            table[:, 1:], tf.gather(dims, [2, 0]), (dims - 9) // 2, (dims - 9) % 4, tf.maximum(dims, 3) * 2,
            tf.cast(dims > 2, tf.int64), tf.where(dims > 2, dims, -dims), tf.math.invert_permutation([2, 0, 1]),
            tf.dynamic_stitch([[0, 1, 2], [1]], [dims, [1]]), tf.split(table, 3, 1)[2], tf.unstack(table)[1],
            *raw.BroadcastGradientArgs(s0=[2, 1, 4], s1=[1, 1]), *raw.BroadcastGradientArgs(s0=[1, 2], s1=[1, 2]),
            raw.BroadcastArgs(s0=dims, s1=[3, 1]), raw.ConcatOffset(concat_dim=1, shape=[dims, dims])[1],
            raw.Size(input=table), raw.Rank(input=table), tf.range(5, -3, -3), tf.concat([table, table], 1)]


def main():
    graph = tf.Graph()
    with graph.as_default():
        x, image = fed(None, 4, 5), fed(2, 8, 10, 4)
        values = [tf.identity(value, name="value/v") for value in integers()]
        with v1.Session(graph=graph) as session:
            answers = session.run(values)
        # Some of these have no CPU kernel, so they come after the session.
        arrays(x, image), slices(x), maths(x), networks(image), state_and_control(x)
    written = graph.as_graph_def(add_shapes=True)
    nodes = {node.name: node for node in written.node}
    for value, answer in zip(values, answers):
        nodes[value.op.name].attr["_value"].list.i.extend(answer.flatten())
    text = text_format.MessageToString(written)
    Path(__file__).with_name("cases.pbtxt.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    main()
