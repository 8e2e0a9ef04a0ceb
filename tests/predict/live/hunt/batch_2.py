"""The second batch of the hunt."""
from hunt.building import (ENCODER, TRANSLATOR, VISION, WORDS, chain, class_loss, exported, floats, hugging_face, ids,
                           keras2, keras3, np, pretrained_class, program, registry, square_loss, stack, text, tf, tfp,
                           training)

BUILDERS, model = registry()
L2, L3, D = keras2.layers, keras3.layers, tfp.distributions


@model
def mistral():
    return hugging_face("TFMistralForCausalLM", text(), 1, **ENCODER, num_key_value_heads=1, max_position_embeddings=16)


@model
def convbert():
    return hugging_face("TFConvBertForMaskedLM", text(), 1, **ENCODER, embedding_size=32, conv_kernel_size=3)


@model
def funnel():
    return hugging_face("TFFunnelForSequenceClassification", text(), vocab_size=WORDS, block_sizes=[1, 1], d_model=32,
                        n_head=2, d_head=16, d_inner=48)


@model
def roformer():
    return hugging_face("TFRoFormerForMultipleChoice", dict(input_ids=ids(2, 2, 6)), 1, **ENCODER, embedding_size=32,
                        max_position_embeddings=16)


@model
def speech_to_text():
    return hugging_face("TFSpeech2TextForConditionalGeneration",
                        dict(input_features=floats(2, 12, 8), decoder_input_ids=ids(2, 4)), **TRANSLATOR,
                        conv_channels=16, input_feat_per_channel=8, max_source_positions=16, max_target_positions=16)


@model
def cvt():
    return hugging_face("TFCvtForImageClassification", dict(pixel_values=floats(2, 3, 16, 16)), 1, patch_sizes=[3],
                        patch_stride=[2], patch_padding=[1], embed_dim=[16], num_heads=[2], depth=[1], cls_token=[True],
                        image_size=16)


@model
def beit():
    return hugging_face("TFData2VecVisionForImageClassification", dict(pixel_values=floats(2, 3, 16, 16)), **VISION,
                        use_relative_position_bias=True)


@model
def vit_training():
    x = floats(4, 3, 16, 16)
    network = pretrained_class("TFDeiTForImageClassification", dict(pixel_values=x), **VISION)
    return training(network, keras2.optimizers.SGD(momentum=0.9, jit_compile=False), x, ids(4, low=0, high=2),
                    lambda y, result: class_loss(y, result.logits))


@model
def sequence_to_sequence_2():
    source, target = keras2.Input((None,), dtype="int32"), keras2.Input((None,), dtype="int32")
    embed = L2.Embedding(WORDS, 8, mask_zero=True)
    memory, *state = L2.LSTM(8, return_sequences=True, return_state=True)(embed(source))
    decoded = L2.LSTM(8, return_sequences=True)(embed(target), initial_state=state)
    network = keras2.Model([source, target], L2.Dense(WORDS)(L2.AdditiveAttention()([decoded, memory])))
    return program(lambda source, target: network([source, target]), [network], 2, source=ids(2, 6), target=ids(2, 4))


@model
def bidirectional_training_2():
    x = floats(4, 6, 3)
    network = stack(keras2, x, [L2.Masking(), L2.Bidirectional(L2.GRU(6)), L2.Dense(2)])
    return training(network, keras2.optimizers.Adamax(jit_compile=False), x, floats(4, 2), square_loss, 1)


@model
def super_resolution_2():
    def block(x):
        return L2.Add()([x, L2.Conv2D(8, 3, padding="same")(L2.PReLU(shared_axes=[1, 2])(
            L2.Conv2D(8, 3, padding="same")(x))) * 0.1])

    return chain(keras2, floats(2, 8, 8, 3), L2.Conv2D(8, 3, padding="same"), block, block, L2.Conv2D(12, 1),
                 lambda x: tf.nn.depth_to_space(x, 2), shape=(None, None, 3))


@model
def factorization_machine_2():
    fields = keras2.Input((5,), dtype="int32", name="fields")
    vectors = L2.Embedding(WORDS, 4)(fields)
    pairs = 0.5 * tf.reduce_sum(tf.square(tf.reduce_sum(vectors, 1)) - tf.reduce_sum(vectors * vectors, 1), 1, True)
    deep = L2.Dense(1)(L2.LayerNormalization()(L2.Dense(8, "selu")(L2.Flatten()(vectors))))
    linear = tf.reduce_sum(L2.Embedding(WORDS, 1)(fields), 1)
    return exported(keras2, keras2.Model(fields, tf.sigmoid(pairs + deep + linear)), ids(2, 5))


@model
def inception_3():
    def block(x):
        paths = [L3.Conv2D(4, size, padding="same", activation=name)(x)
                 for size, name in ((1, "relu"), ((1, 3), "relu"), (3, "hard_swish"))]
        return L3.Concatenate()([*paths, L3.AveragePooling2D(3, 1, "same")(x)])

    return chain(keras3, floats(2, 16, 16, 3), L3.Rescaling(0.5, 1), block, L3.MaxPooling2D(), block,
                 L3.GlobalAveragePooling2D(), L3.Dense(4, "log_softmax"))


@model
def grouped_attention_3():
    def block(x):
        normed = L3.RMSNormalization()(x)
        x = x + L3.GroupQueryAttention(4, 4, 2)(normed, normed, use_causal_mask=True)
        normed = L3.RMSNormalization()(x)
        return x + L3.Dense(16)(L3.Dense(24, "silu")(normed) * L3.Dense(24)(normed))

    return chain(keras3, ids(2, 6), L3.Embedding(WORDS, 16), block, block, L3.Dense(WORDS), shape=(None,))


@model
def contrastive_training_3():
    x = floats(4, 8, 8, 3)
    network = stack(keras3, x, [L3.SeparableConv2D(6, 3), L3.BatchNormalization(), L3.Activation("gelu"),
                                L3.GlobalMaxPooling2D(), L3.Dense(4), L3.UnitNormalization()])
    return training(network, keras3.optimizers.AdamW(clipnorm=1.0), x, np.arange(4, dtype=np.int32),
                    lambda y, z: class_loss(y, tf.matmul(z, z, transpose_b=True) / 0.1), 1)


@model
def text_convolution_training_3():
    x = ids(4, 10)
    network = stack(keras3, x, [L3.Embedding(WORDS, 8), L3.Conv1D(8, 3, activation="relu"), L3.MaxPooling1D(),
                                L3.Conv1D(8, 2), L3.GlobalAveragePooling1D(), L3.Dense(3)])
    return training(network, keras3.optimizers.Ftrl(), x, ids(4, low=0, high=3))


@model
def mixture_of_experts():
    gate, experts = L2.Dense(3), [stack(keras2, floats(2, 8), [L2.Dense(8, "relu"), L2.Dense(8)]) for _ in range(3)]
    gate.build([None, 8])

    def serve(x):
        weight, choice = tf.math.top_k(tf.nn.softmax(gate(x)))
        rows = tf.dynamic_partition(tf.range(tf.shape(x)[0]), choice[:, 0], 3)
        parts = [expert(part) for expert, part in zip(experts, tf.dynamic_partition(x, choice[:, 0], 3))]
        return x + weight * tf.dynamic_stitch(rows, parts)

    return program(serve, [gate, *experts], 1, x=floats(9, 8))


@model
def radiance_field():
    field = stack(keras3, floats(2, 8, 15), [L3.Dense(16, "relu"), L3.Dense(16, "relu"), L3.Dense(4)])

    def serve(origins, directions):
        depths = tf.linspace(2.0, 6.0, 8)
        points = origins[:, None] + directions[:, None] * depths[:, None]
        raw = field(tf.concat([points] + [wave(points * 2.0 ** i) for i in range(2) for wave in (tf.sin, tf.cos)], -1))
        alpha = 1 - tf.exp(-tf.nn.relu(raw[..., 3]) * 0.5)
        weights = alpha * tf.math.cumprod(1 - alpha + 1e-10, -1, exclusive=True)
        return tf.reduce_sum(weights[..., None] * tf.sigmoid(raw[..., :3]), 1)

    return program(serve, [field], 1, origins=floats(5, 3), directions=floats(5, 3))


@model
def normalizing_flow():
    couplings = [stack(keras2, floats(2, 2), [L2.Dense(8, "relu"), L2.Dense(4)]) for _ in range(2)]
    steps = [step for network in couplings for step in (
        tfp.bijectors.RealNVP(2, shift_and_log_scale_fn=lambda x, _, network=network: tf.split(network(x), 2, -1)),
        tfp.bijectors.Permute([2, 3, 0, 1]))]
    flow = D.TransformedDistribution(D.MultivariateNormalDiag(np.zeros(4, np.float32)), tfp.bijectors.Chain(steps))
    return program(lambda x: flow.log_prob(x), couplings, 1, x=floats(5, 4))


@model
def quasi_newton():
    def serve(start):
        def valley(point):
            return tfp.math.value_and_gradient(lambda p: tf.reduce_sum((p - 1) ** 2 + 0.1 * p ** 4), point)

        return tfp.optimizer.bfgs_minimize(valley, start, max_iterations=3).position

    return program(serve, start=floats(3))
