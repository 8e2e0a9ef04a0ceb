"""Code as people write it, for probe_everyday.py. x is float32 [4,6], y float32 [3,6], ids int32 [4] and n an int32.

In an expression, `pictures` is [4,6,6,3], `steps` is [4,6,3] and `labels` is one-hot, all made of x. made() keeps a
layer or a variable from one call to the next.
"""
from expressions import each, lines

LIBRARY = [
    *each("tf.image.@(pictures)", "random_flip_left_right random_flip_up_down rgb_to_grayscale rgb_to_yuv rot90 "
                                  "per_image_standardization total_variation sobel_edges image_gradients"),
    *each('tf.image.resize(pictures, [9, 4], "@")', "area lanczos3 gaussian"),
    *each("tf.linalg.@(square(x))", "expm logm sqrtm logdet slogdet pinv eigvalsh eigvals lu trace matrix_rank"),
    *each("tf.math.@(x)", "reduce_std reduce_euclidean_norm zero_fraction bessel_i0 lbeta log_sigmoid erfcinv "
                          "is_non_decreasing cumulative_logsumexp"),
    *each("tf.math.unsorted_segment_@(x, tf.cast(x[:, 0] > 0, tf.int32), 2)", "mean prod min sqrt_n"),
    *each("tnp.@(x)", "sort cumsum diff tril var flip ptp nanmean nonzero"),
    *lines("""
    tf.image.resize(pictures, [3, 3], antialias=True)
    tf.image.resize_with_pad(pictures, 8, 10)
    tf.image.resize_with_crop_or_pad(pictures, 4, 8)
    tf.image.central_crop(pictures, 0.5)
    tf.image.random_crop(pictures[0], [4, 4, 3])
    tf.image.stateless_random_crop(pictures[0], [4, 4, 3], [1, 2])
    tf.image.rot90(pictures[0], tf.random.uniform([], 0, 4, tf.int32))
    tf.image.random_brightness(pictures, 0.1)
    tf.image.random_contrast(pictures, 0.5, 1.5)
    tf.image.random_hue(pictures, 0.1)
    tf.image.crop_to_bounding_box(pictures, n, n, 2, 2)
    tf.image.pad_to_bounding_box(pictures, tf.random.uniform([], 0, 2, tf.int32), 0, 8, 8)
    tf.image.crop_and_resize(pictures, [[0.0, 0.0, 0.5, 0.5]], [0], [2, 2])
    tf.image.extract_patches(pictures, [1, 2, 2, 1], [1, 2, 2, 1], [1, 1, 1, 1], "VALID")
    tf.image.ssim(pictures, pictures * 0.5, 1.0, filter_size=3)
    tf.image.psnr(pictures, pictures * 0.5, 1.0)
    tf.image.convert_image_dtype(pictures, tf.uint8, saturate=True)
    tf.image.non_max_suppression_padded(x[:, :4], x[:, 4], 2, pad_to_max_output_size=True)
    tf.image.non_max_suppression_with_scores(x[:, :4], x[:, 4], 2, soft_nms_sigma=0.5)
    tf.nn.moments(x, [0])
    tf.nn.in_top_k(tf.argmax(x, 1), x, 2)
    tf.nn.approx_max_k(x, 2)
    tf.nn.embedding_lookup(x, [0, 1], max_norm=1.0)
    tf.nn.embedding_lookup([x[:1], x[1:2]], ids % 2)
    tf.nn.weighted_cross_entropy_with_logits(labels, x, 2.0)
    tf.nn.sampled_softmax_loss(tf.transpose(WEIGHTS), tf.zeros(3), tf.argmax(x[:, :3], 1)[:, None], x, 2, 3)
    tf.nn.compute_average_loss(x[:, 0], global_batch_size=4)
    tf.nn.atrous_conv2d(pictures, tf.ones([2, 2, 3, 2]), 2, "SAME")
    tf.nn.conv2d(pictures, tf.ones([2, 2, 1, 3]), 1, "SAME")
    tf.nn.conv2d_transpose(pictures, tf.ones([2, 2, 1, 3]), [tf.shape(x)[0], 12, 12, 1], 2)
    tf.nn.pool(pictures, [2, 2], "MAX", dilations=[2, 2])
    tf.nn.max_pool_with_argmax(pictures, 2, 2, "VALID")
    tf.nn.dilation2d(pictures, tf.ones([2, 2, 3]), [1, 1, 1, 1], "SAME", "NHWC", [1, 1, 1, 1])
    tf.nn.local_response_normalization(pictures)
    tf.nn.space_to_depth(pictures, 2)
    tf.nn.ctc_loss([[1, 2]] * 4, steps, [2] * 4, [6] * 4, False)
    tf.linalg.lstsq(tf.transpose(x), tf.ones([6, 1]))
    tf.linalg.solve(square(x), tf.ones([6, 1]))
    tf.linalg.cholesky_solve(tf.linalg.cholesky(square(x)), tf.ones([6, 1]))
    tf.linalg.qr(square(x))
    tf.linalg.svd(x, compute_uv=False)
    tf.linalg.eigh(square(x))
    tf.linalg.normalize(x, axis=1)
    tf.linalg.set_diag(x[:, :2], [1.0, 2.0])
    tf.linalg.LinearOperatorCirculant(tf.cast(x[0], tf.complex64), input_output_dtype=tf.float32).matvec(x[1])
    tf.norm(x, 2, [0, 1])
    tf.einsum("ij,kj,lj->ikl", x, y, y)
    tf.einsum("ii->", square(x))
    tf.einsum("ii->i", square(x))
    tf.signal.stft(x, 4, 2)
    tf.signal.inverse_stft(tf.signal.stft(x, 4, 2), 4, 2)
    tf.signal.frame(x, 4, 2, pad_end=True)
    tf.signal.overlap_and_add(steps, 2)
    tf.signal.dct(x)
    tf.signal.fftshift(x)
    tf.signal.irfft2d(tf.signal.rfft2d(x))
    tf.signal.rfft(x, [8])
    tf.signal.mfccs_from_log_mel_spectrograms(x @ tf.signal.linear_to_mel_weight_matrix(4, 6))
    tf.random.gamma([2], tf.abs(x))
    tf.random.poisson([2], tf.abs(x))
    tf.random.stateless_gamma([4, 6], [1, 2], tf.abs(x))
    tf.random.stateless_binomial([6], [1, 2], 5.0, tf.sigmoid(x[0]))
    tf.random.stateless_categorical(x, 1, tf.random.split([1, n])[0])
    tf.random.stateless_parameterized_truncated_normal([6], [1, 2], x[0])
    tf.random.experimental.stateless_shuffle(x, [1, 2])
    tf.random.experimental.index_shuffle(ids, [1, 2], 9)
    tf.nn.experimental.stateless_dropout(x, 0.5, tf.random.fold_in([1, 2], n))
    x + made(lambda: tf.random.Generator.from_seed(1)).normal(tf.shape(x))
    tf.math.confusion_matrix(tf.argmax(x, 1), tf.argmin(x, 1))
    tf.math.confusion_matrix(tf.argmax(x, 1), tf.argmin(x, 1), 6)
    tf.math.bincount(tf.argmax(x, 1, tf.int32), minlength=6, maxlength=6)
    tf.math.bincount(tf.argmax(x, 1, tf.int32), x[:, 0])
    tf.math.polyval([1.0, 2.0, 3.0], x)
    tf.math.reduce_prod(x, 1)
    tf.math.cumprod(x, 1, reverse=True)
    tf.math.top_k(x, 2, sorted=False)
    tf.math.segment_max(x, tf.range(tf.shape(x)[0]) // 2)
    tf.meshgrid(x[0], x[:, 0])
    tf.clip_by_global_norm([x, y], 1.0)[0]
    tf.reverse_sequence(x, tf.argmax(x, 1), 1)
    tf.unravel_index(tf.argmax(tf.reshape(x, [-1]), output_type=tf.int32), tf.shape(x))
    tf.dynamic_stitch([tf.range(tf.shape(x)[0])], [x])
    tf.dynamic_stitch(tf.dynamic_partition(tf.range(4), ids % 2, 2), tf.dynamic_partition(x, ids % 2, 2))
    tf.gather_nd(x, tf.argmax(x, 1)[:, None], batch_dims=1)
    tf.tensor_scatter_nd_max(x, [[0]], y[:1])
    tf.repeat(x, tf.cast(x[:, 0] > 0, tf.int32) + 1, 0)
    tf.roll(x, tf.random.uniform([], 0, 3, tf.int32), 1)
    tf.pad(x, [[1, 1], [2, 2]], "SYMMETRIC")
    tf.quantization.fake_quant_with_min_max_vars(x, -1.0, 1.0)
    tf.quantization.quantize_and_dequantize_v2(x, -1.0, 1.0)
    tf.sets.intersection(ids[None], tf.argmax(x, 1, tf.int32)[None]).values
    tf.sparse.sparse_dense_matmul(tf.sparse.SparseTensor([[0, 1]], [1.0], [2, 2]), x[:2])
    tf.sparse.to_dense(tf.sparse.SparseTensor([[0], [2]], x[0, :2], [4]))
    tf.reduce_sum(tf.RaggedTensor.from_row_lengths(x[0], ids), 1)
    tf.reduce_max(tf.RaggedTensor.from_row_splits(x[0], [0, 2, 6]), 1)
    tf.RaggedTensor.from_value_rowids(x[:, 0], tf.sort(ids)).row_lengths()
    tf.RaggedTensor.from_tensor(x, tf.argmax(x, 1)).flat_values
    tf.ragged.boolean_mask(x, x > 0).row_splits
    tf.ragged.map_flat_values(tf.tanh, tf.RaggedTensor.from_row_lengths(x[0], ids)).flat_values
    tf.concat([tf.RaggedTensor.from_row_lengths(x[0], ids)] * 2, 0).flat_values
    tf.ragged.range(ids).flat_values
    tf.recompute_grad(lambda v: tf.tanh(v @ WEIGHTS))(x)
    tf.grad_pass_through(tf.round)(x)
    tf.case([(n > 3, lambda: x), (n > 1, lambda: x * x)], lambda: -x, exclusive=True)
    tf.foldr(lambda a, b: a * b, x)
    tf.scan(lambda a, b: a * 0.9 + b, x, reverse=True)
    tf.map_fn(lambda row: tf.reduce_sum(tf.boolean_mask(row, row > 0)), x)
    tf.map_fn(lambda i: tf.reduce_sum(x[:i + 1]), ids, fn_output_signature=tf.float32)
    tf.vectorized_map(lambda row: tf.tensordot(row, row, 0), x)
    tf.vectorized_map(lambda row: tf.cond(row[0] > 0, lambda: row, lambda: -row), x)
    tnp.take_along_axis(x, tf.argsort(x, 1), 1)
    tnp.kron(x, y)
    tnp.linspace(x[0], x[1], 4)
    tnp.concatenate([x, y])[::2, ::-1]
    """)]

KERAS = [
    *each("made(lambda: layers.@)(pictures, training=True)",
          "Conv2D(2,3,strides=2,padding='same') Conv2D(3,2,groups=3) Conv2D(2,2,dilation_rate=2) SeparableConv2D(2,2) "
          "Conv2DTranspose(2,2,2) DepthwiseConv2D(2,2) MaxPooling2D() AveragePooling2D(3,2,'same') UpSampling2D() "
          "UpSampling2D(interpolation='bilinear') Cropping2D(1) BatchNormalization() GroupNormalization(3) "
          "SpatialDropout2D(0.5) RandomFlip() RandomRotation(0.1) RandomCrop(4,4) RandomZoom(0.1) Resizing(4,4) "
          "CenterCrop(4,4) Flatten() GlobalMaxPooling2D()"),
    *each("made(lambda: layers.@)(steps, training=True)",
          "LSTM(2) GRU(2,return_sequences=True,dropout=0.1) SimpleRNN(2,go_backwards=True) LayerNormalization() "
          "Bidirectional(layers.GRU(2)) TimeDistributed(layers.Dense(2)) Conv1D(2,2,padding='causal') Dense(2,'gelu')"),
    *each("keras.losses.@(labels, tf.nn.softmax(x))",
          "categorical_crossentropy binary_focal_crossentropy categorical_hinge cosine_similarity huber"),
    *lines("""
    made(lambda: layers.MultiHeadAttention(2, 2))(steps, steps, use_causal_mask=True)
    made(lambda: layers.LSTM(2))(steps, mask=x > 0)
    made(lambda: layers.Embedding(6, 2, mask_zero=True))(tf.argmax(x, 1))
    made(lambda: layers.CategoryEncoding(6, "count"))(tf.argmax(x, 1))
    made(lambda: layers.Discretization([0.0, 1.0]))(x)
    made(lambda: layers.Hashing(4))(tf.argmax(x, 1))
    keras.losses.SparseCategoricalCrossentropy(True, ignore_class=0)(tf.argmax(x, 1), x)
    made(keras.metrics.AUC)(labels, tf.sigmoid(x))
    made(lambda: keras.metrics.Precision(top_k=2))(labels, tf.sigmoid(x))
    made(lambda: keras.metrics.MeanIoU(6))(tf.argmax(x, 1), tf.argmin(x, 1))
    made(keras.metrics.SparseTopKCategoricalAccuracy)(tf.argmax(x, 1), x)
    """)]

# Bodies of functions, which AutoGraph converts.
PROGRAMS = dict(part.split("\n", 1) for part in """
== greedy_decoding
tokens = ids[:1]
for i in tf.range(5):
    tf.autograph.experimental.set_loop_options(shape_invariants=[(tokens, tf.TensorShape([None]))])
    tokens = tf.concat([tokens, [tf.argmax(x[tokens[-1] % 4], output_type=tf.int32)]], 0)
return tokens
== decoding_into_a_buffer
tokens = tf.zeros([6], tf.int32)
for i in tf.range(1, 6):
    token = tf.argmax(x[tokens[i - 1] % 4], output_type=tf.int32)
    tokens = tf.tensor_scatter_nd_update(tokens, [[i]], [token])
    if token == 5:
        break
return tokens
== attention_over_a_prefix
out = tf.zeros([6])
for i in tf.range(1, 4):
    keys = x[:i]
    out += tf.linalg.matvec(keys, tf.nn.softmax(tf.linalg.matvec(keys, x[i])), transpose_a=True)
return out
== minibatches_by_slice
loss = 0.0
for i in tf.range(2):
    loss += tf.reduce_mean(x[2 * i:2 * i + 2] @ WEIGHTS)
return loss
== minibatches_with_gradients
sum = tf.zeros_like(WEIGHTS)
for i in tf.range(2):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(tf.tanh(x[2 * i:2 * i + 2] @ WEIGHTS))
    sum += tape.gradient(loss, WEIGHTS)
return sum
== discounted_returns
returns = tf.TensorArray(tf.float32, tf.shape(x)[0])
running = 0.0
for i in tf.range(tf.shape(x)[0] - 1, -1, -1):
    running = x[i, 0] + 0.9 * running
    returns = returns.write(i, running)
return returns.stack()
== episode
rewards = tf.TensorArray(tf.float32, 0, dynamic_size=True)
for t in tf.range(4):
    rewards = rewards.write(t, x[t, 0])
    if x[t, 1] > 1:
        break
return tf.reduce_sum(rewards.stack())
== own_rnn
with tf.GradientTape() as tape:
    state = tf.zeros([3])
    for row in x:
        state = tf.tanh(state + tf.linalg.matvec(WEIGHTS, row, transpose_a=True))
    loss = tf.reduce_sum(state)
return tape.gradient(loss, WEIGHTS)
== own_rnn_over_a_range
with tf.GradientTape() as tape:
    states = tf.TensorArray(tf.float32, n)
    state = tf.zeros([1, 3])
    for t in tf.range(n):
        state = tf.tanh(state + x[t][None] @ WEIGHTS)
        states = states.write(t, state)
    loss = tf.reduce_sum(states.stack())
return tape.gradient(loss, WEIGHTS)
== gradient_of_convergence
with tf.GradientTape() as tape:
    tape.watch(x)
    z = x
    while tf.reduce_max(tf.abs(z)) > 1:
        z = z * 0.5
return tape.gradient(z, x)
== nested_loops
with tf.GradientTape() as tape:
    tape.watch(x)
    z = x
    for i in tf.range(3):
        for j in tf.range(i):
            z = tf.tanh(z)
return tape.gradient(z, x)
== nested_loops_of_one_length
with tf.GradientTape() as tape:
    tape.watch(x)
    z = x
    for i in tf.range(2):
        for j in tf.range(3):
            z = tf.tanh(z) * z
return tape.gradient(z, x)
== branch_in_a_loop
with tf.GradientTape() as tape:
    z = x @ WEIGHTS
    for i in tf.range(3):
        if i % 2 == 0:
            z = tf.tanh(z)
        else:
            z = z * z
return tape.gradient(z, WEIGHTS)
== gradient_penalty
with tf.GradientTape() as outer:
    with tf.GradientTape() as inner:
        inner.watch(x)
        score = tf.nn.leaky_relu(x @ WEIGHTS) ** 2
    penalty = tf.reduce_mean((tf.norm(inner.gradient(score, x), axis=1) - 1) ** 2)
return outer.gradient(penalty, WEIGHTS)
== second_derivative_of_a_loop
with tf.GradientTape() as outer:
    outer.watch(x)
    with tf.GradientTape() as inner:
        inner.watch(x)
        z = x
        for i in tf.range(2):
            z = tf.sin(z)
    slope = inner.gradient(z, x)
return outer.gradient(slope, x)
== jacobian
with tf.GradientTape() as tape:
    tape.watch(x)
    z = tf.tanh(x @ WEIGHTS)
return tape.batch_jacobian(z, x)
== jacobian_by_loop
with tf.GradientTape(persistent=True) as tape:
    z = tf.tanh(x @ WEIGHTS)
return tape.jacobian(z, WEIGHTS, experimental_use_pfor=False)
== jacobian_of_a_loop
with tf.GradientTape() as tape:
    tape.watch(x)
    z = x[0]
    for i in tf.range(2):
        z = tf.sin(z)
return tape.jacobian(z, x)
== forward_mode
with tf.autodiff.ForwardAccumulator(x, tf.ones_like(x)) as accumulator:
    z = tf.nn.softmax(x @ WEIGHTS)
return accumulator.jvp(z)
== masked_loss
with tf.GradientTape() as tape:
    keep = ids > 0
    loss = tf.nn.sparse_softmax_cross_entropy_with_logits(ids[keep] % 3, (x @ WEIGHTS)[keep])
    loss = tf.reduce_mean(loss)
return tape.gradient(loss, WEIGHTS)
== hard_negatives
count = tf.reduce_sum(tf.cast(x[0] > 0, tf.int32))
return tf.reduce_sum(tf.math.top_k(x[1], count).values) / tf.cast(count, tf.float32)
== experts
choice = tf.argmax(x @ WEIGHTS, 1, tf.int32)
out = tf.zeros_like(x)
for expert in range(3):
    places = tf.where(choice == expert)
    out = tf.tensor_scatter_nd_add(out, places, tf.gather_nd(x, places) * (expert + 1.0))
return out
== detections
keep = tf.where(x[:, 4] > 0)[:, 0]
boxes, scores = tf.gather(x[:, :4], keep), tf.gather(x[:, 4], keep)
chosen = tf.image.non_max_suppression(boxes, scores, 3)
return tf.pad(tf.gather(boxes, chosen), [[0, 3 - tf.shape(chosen)[0]], [0, 0]])
== guard_against_no_rows
rows = x[x[:, 0] > 0]
if tf.size(rows) == 0:
    return 0.0
return tf.reduce_mean(rows)
== k_means
centres = y
for _ in tf.range(3):
    nearest = tf.argmin(tf.reduce_sum((x[:, None] - centres) ** 2, -1), 1)
    centres = tf.math.unsorted_segment_mean(x, nearest, 3)
return centres
== median_of_positives
values = tf.sort(x[x > 0])
return values[tf.size(values) // 2]
== trimmed_padding
length = tf.reduce_max(tf.reduce_sum(tf.cast(x > 0, tf.int32), 1))
return tf.reduce_sum(x[:, :length] * tf.sequence_mask(ids, length, tf.float32))
== cutout
top = tf.random.uniform([], 0, 3, tf.int32)
return x * tf.pad(tf.zeros([1, 6]), [[top, 3 - top], [0, 0]], constant_values=1)
== time_mask
width = tf.random.uniform([], 1, 3, tf.int32)
return x * tf.concat([tf.zeros([width]), tf.ones([6 - width])], 0)
== mixup
return 0.3 * x + 0.7 * tf.gather(x, tf.random.shuffle(tf.range(tf.shape(x)[0])))
== ring_buffer
STATE[COUNT % 4].assign(x[0])
COUNT.assign_add(0)
return STATE.read_value()
== rows_assigned_in_a_loop
for i in tf.range(3):
    STATE[i].assign(y[i])
return STATE.read_value()
== rows_scattered_in_a_loop
for i in tf.range(3):
    STATE.scatter_nd_update([[i]], y[i][None])
return STATE.read_value()
== printed_and_asserted
tf.debugging.assert_all_finite(x, "x")
tf.debugging.assert_less(ids, 9, "ids")
tf.debugging.assert_shapes([(x, ("N", 6)), (ids, ("N",))])
return x
== printed
tf.print("loss", tf.reduce_sum(x))
return x
== summary
tf.summary.scalar("loss", tf.reduce_sum(x), step=1)
return x
== dataset_of_tensors
sum = 0.0
for row in tf.data.Dataset.from_tensor_slices(x):
    sum += tf.reduce_sum(row)
return sum
== embedding_with_adam
layer, optimizer = made(lambda: (layers.Embedding(6, 2), keras.optimizers.Adam(clipnorm=1.0)))
with tf.GradientTape() as tape:
    loss = tf.reduce_sum(layer(ids) ** 2)
optimizer.apply_gradients(zip(tape.gradient(loss, layer.trainable_variables), layer.trainable_variables))
return loss
== accumulated_gradients
schedule = keras.optimizers.schedules.CosineDecay(0.1, 10, warmup_target=0.2, warmup_steps=2)
layer, optimizer = made(lambda: (layers.Dense(2), keras.optimizers.SGD(schedule, gradient_accumulation_steps=2)))
with tf.GradientTape() as tape:
    loss = tf.reduce_sum(layer(x) ** 2)
optimizer.apply_gradients(zip(tape.gradient(loss, layer.trainable_variables), layer.trainable_variables))
return loss
== scaled_loss
layer = made(lambda: layers.Dense(2, dtype="mixed_float16"))
optimizer = made(lambda: keras.optimizers.LossScaleOptimizer(keras.optimizers.RMSprop(use_ema=True)))
with tf.GradientTape() as tape:
    loss = optimizer.scale_loss(tf.reduce_mean(tf.cast(layer(x), tf.float32) ** 2))
optimizer.apply_gradients(zip(tape.gradient(loss, layer.trainable_variables), layer.trainable_variables))
return loss
== sparse_update
with tf.GradientTape() as tape:
    loss = tf.reduce_sum(tf.gather(STATE, ids) ** 2)
STATE.scatter_sub(tape.gradient(loss, STATE))
return loss
== fused_update
tf.raw_ops.ResourceApplyGradientDescent(var=STATE.handle, alpha=0.0, delta=x)
return STATE.read_value()
== fused_sparse_update
tf.raw_ops.ResourceSparseApplyAdagrad(var=STATE.handle, accum=STATE.handle, lr=0.0, grad=x, indices=ids)
return STATE.read_value()
== text_variable
return x + tf.cast(made(lambda: tf.Variable("a")) == "a", tf.float32)
== text_as_a_switch
if tf.constant("train") == "train":
    x = x * 2
return x
== text_returned
return x, tf.constant("label")
""".split("\n== ")[1:])
