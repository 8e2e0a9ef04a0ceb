"""The third batch of the hunt."""
from hunt.building import (ENCODER, TRANSLATOR, VISION, WORDS, chain, class_loss, floats, hugging_face, ids,
                           keras2, keras3, np, pretrained_class, program, registry, square_loss, stack, text, tf, tfp,
                           training)

BUILDERS, model = registry()
L2, L3, D = keras2.layers, keras3.layers, tfp.distributions


@model
def electra():
    return hugging_face("TFElectraForQuestionAnswering", text(), 2, **ENCODER, embedding_size=16)


@model
def mpnet():
    return hugging_face("TFMPNetForTokenClassification", text(), 1, **ENCODER)


@model
def xglm():
    return hugging_face("TFXGLMForCausalLM", text(), 1, vocab_size=WORDS, d_model=32, ffn_dim=48, num_layers=1,
                        attention_heads=2, max_position_embeddings=16)


@model
def xlm():
    return hugging_face("TFXLMForSequenceClassification", text(), vocab_size=WORDS, emb_dim=32, n_layers=1, n_heads=2,
                        max_position_embeddings=16)


@model
def pegasus():
    return hugging_face("TFPegasusForConditionalGeneration", dict(**text(), decoder_input_ids=ids(2, 4)), 1,
                        **TRANSLATOR, max_position_embeddings=16)


@model
def layoutlm():
    return hugging_face("TFLayoutLMForTokenClassification", dict(**text(), bbox=np.sort(ids(2, 8, 4))), 1, **ENCODER,
                        max_2d_position_embeddings=WORDS)


@model
def regnet():
    return hugging_face("TFRegNetForImageClassification", dict(pixel_values=floats(2, 3, 16, 16)), 1, embedding_size=8,
                        hidden_sizes=[8, 16], depths=[1, 1], groups_width=8)


@model
def masked_autoencoder():
    return hugging_face("TFViTMAEForPreTraining", dict(pixel_values=floats(2, 3, 16, 16), noise=floats(2, 16)),
                        **VISION, decoder_hidden_size=16, decoder_num_hidden_layers=1, decoder_num_attention_heads=2,
                        decoder_intermediate_size=24)


@model
def hubert():
    return hugging_face("TFHubertForCTC", dict(input_values=floats(2, 64)), **ENCODER, conv_dim=[8, 8],
                        conv_stride=[2, 2], conv_kernel=[4, 3], num_conv_pos_embeddings=4,
                        num_conv_pos_embedding_groups=1)


@model
def gpt_training():
    x = ids(4, 6)
    network = pretrained_class("TFOpenAIGPTLMHeadModel", dict(input_ids=x), vocab_size=WORDS, n_embd=16, n_layer=1,
                               n_head=2, n_positions=16)
    return training(network, keras2.optimizers.AdamW(jit_compile=False), x, ids(4, 6),
                    lambda y, result: class_loss(y, result.logits), 1)


@model
def resnet_training():
    x = floats(4, 3, 16, 16)
    network = pretrained_class("TFResNetForImageClassification", dict(pixel_values=x), embedding_size=8,
                               hidden_sizes=[8, 16], depths=[1, 1], layer_type="basic")
    return training(network, keras2.optimizers.RMSprop(jit_compile=False), x, ids(4, low=0, high=2),
                    lambda y, result: class_loss(y, result.logits))


@model
def handwriting_2():
    return chain(keras2, floats(2, 16, 8, 1), L2.Conv2D(4, 3, padding="same", activation="relu"), L2.MaxPooling2D(),
                 L2.Reshape((8, 16)), L2.Dense(8, "relu"), L2.Bidirectional(L2.LSTM(6, return_sequences=True)),
                 L2.Dense(10, "softmax"))


@model
def separable_segmenter_2():
    def down(x):
        y = L2.BatchNormalization()(L2.SeparableConv2D(8, 3, padding="same")(L2.ReLU()(x)))
        return L2.Add()([L2.MaxPooling2D(3, 2, "same")(y), L2.Conv2D(8, 1, 2)(x)])

    return chain(keras2, floats(2, 16, 16, 3), L2.ZeroPadding2D(), L2.Conv2D(8, 3), down,
                 L2.UpSampling2D(interpolation="bilinear"), L2.Cropping2D(), L2.Conv2D(3, 1, activation="softmax"))


@model
def forecaster_training_2():
    x = floats(4, 6, 3)
    network = stack(keras2, x, [L2.Conv1D(6, 2, padding="causal", activation="elu"), L2.GRU(5), L2.RepeatVector(3),
                                L2.SimpleRNN(4, return_sequences=True), L2.TimeDistributed(L2.Dense(1))])
    return training(network, keras2.optimizers.Adam(clipnorm=1.0, jit_compile=False), x, floats(4, 3, 1),
                    keras2.losses.Huber(), 1)


@model
def tabular_2():
    numbers, kind = keras2.Input((3,), name="numbers"), keras2.Input((1,), dtype="int32", name="kind")
    buckets = L2.Discretization([-1.0, 0.0, 1.0], output_mode="multi_hot")(numbers)
    x = L2.Dense(8)(L2.Concatenate()([L2.Normalization(mean=0.5, variance=2.0)(numbers), buckets,
                                      L2.CategoryEncoding(WORDS, "one_hot")(kind)]))
    for _ in range(2):
        x = L2.LayerNormalization()(x + L2.Dense(8, "elu")(x) * L2.Dense(8, "sigmoid")(x))
    network = keras2.Model([numbers, kind], L2.Dense(1)(x))
    return program(lambda numbers, kind: network([numbers, kind]), [network], 1, numbers=floats(2, 3), kind=ids(2, 1))


@model
def capsules_2():
    primary, weights = L2.Conv2D(8, 3, 2), tf.Variable(floats(18, 3, 4, 5))

    def squash(x):
        length = tf.reduce_sum(x * x, -1, True)
        return length / (1 + length) * x * tf.math.rsqrt(length + 1e-7)

    def route(x):
        votes = tf.einsum("bid,ijde->bije", squash(tf.reshape(primary(x), [-1, 18, 4])), weights)
        logits = tf.zeros_like(votes[..., :1])
        for _ in range(2):
            result = squash(tf.reduce_sum(tf.nn.softmax(logits, 2) * votes, 1, True))
            logits += tf.reduce_sum(votes * result, -1, True)
        return tf.norm(result[:, 0], axis=-1)

    primary.build((None, 8, 8, 1))
    return program(route, [primary, weights], 1, x=floats(2, 8, 8, 1))


@model
def variational_training_2():
    x = floats(4, 10)
    network = stack(keras2, x, [L2.GaussianNoise(0.0), L2.Dense(8, "softplus"), L2.Dense(6),
                                lambda x: x[:, :3] + tf.exp(0.5 * x[:, 3:]) * tf.random.stateless_normal(
                                    tf.shape(x[:, 3:]), [1, 2]), L2.Dense(10)])
    return training(network, keras2.optimizers.Adadelta(jit_compile=False), x, np.abs(x).clip(0, 1),
                    keras2.losses.BinaryCrossentropy(from_logits=True), 1)


@model
def squeeze_excite_3():
    def block(x):
        y = L3.Activation("silu")(L3.BatchNormalization()(L3.DepthwiseConv2D(3, padding="same")(x)))
        gate = L3.Dense(8, "hard_sigmoid")(L3.Dense(2, "relu")(L3.GlobalAveragePooling2D(keepdims=True)(y)))
        return L3.Add()([x, L3.Conv2D(8, 1)(L3.Multiply()([y, gate]))])

    return chain(keras3, floats(2, 12, 12, 3), L3.Conv2D(8, 3), L3.GroupNormalization(2), block, block,
                 L3.GlobalMaxPooling2D(), L3.Dense(3))


@model
def conformer_3():
    def block(x):
        x = x + 0.5 * L3.Dense(8)(L3.Dense(16, "swish")(L3.LayerNormalization()(x)))
        x = x + L3.MultiHeadAttention(2, 4)(x, x, use_causal_mask=True)
        y = L3.DepthwiseConv1D(3, padding="same")(L3.Conv1D(8, 1)(x) * L3.Conv1D(8, 1, activation="sigmoid")(x))
        return L3.LayerNormalization()(x + L3.Conv1D(8, 1)(L3.BatchNormalization()(y)))

    return chain(keras3, floats(2, 10, 4), L3.Dense(8), block, L3.Dense(5), shape=(None, 4))


@model
def volume_3():
    return chain(keras3, floats(2, 6, 6, 6, 1), L3.Conv3D(4, 3, padding="same", activation="leaky_relu"),
                 L3.AveragePooling3D(2), L3.Conv3DTranspose(4, 2, 2), L3.UnitNormalization(), L3.UpSampling3D(),
                 L3.Conv3D(2, 1, activation="sigmoid"))


@model
def tagger_training_3():
    x = text()["input_ids"]
    network = stack(keras3, x, [L3.Embedding(WORDS, 6, mask_zero=True), L3.LSTM(5, return_sequences=True),
                                L3.Dense(4)])
    return training(network, keras3.optimizers.Lion(), x, ids(2, 8, low=0, high=4), open_axes=1)


@model
def translation_training_3():
    x = floats(2, 8, 8, 3)
    network = stack(keras3, x, [L3.Conv2D(4, 3, 2, "same"), L3.GroupNormalization(-1), L3.LeakyReLU(),
                                L3.Conv2DTranspose(3, 3, 2, "same", activation="tanh")])
    return training(network, keras3.optimizers.Adafactor(), x, x,
                    lambda y, result: square_loss(y, result) + tf.reduce_mean(tf.image.total_variation(result)))


@model
def attention_training_3():
    x = floats(4, 6, 4)
    network = stack(keras3, x, [L3.EinsumDense("abc,cd->abd", (6, 8), "gelu", "d"),
                                lambda x: L3.LayerNormalization()(x + L3.Attention(use_scale=True)([x, x])),
                                L3.GlobalAveragePooling1D(), L3.Dense(3)])
    return training(network, keras3.optimizers.Lamb(), x, ids(4, low=0, high=3), open_axes=1)


@model
def actor_critic_3():
    network = stack(keras3, floats(4, 5), [L3.Dense(8, "tanh"), L3.Dense(4)])

    def loss(rewards, result):
        returns = tf.scan(lambda later, reward: reward + 0.9 * later, rewards, 0.0, reverse=True)
        advantage = returns - result[:, 3]
        ratio = tf.exp(tf.nn.log_softmax(result[:, :3])[:, 0] + 1)
        gain = tf.minimum(ratio, tf.clip_by_value(ratio, 0.8, 1.2)) * tf.stop_gradient(advantage)
        return tf.reduce_mean(0.5 * advantage ** 2 - gain)

    return training(network, keras3.optimizers.Adagrad(global_clipnorm=0.5), floats(4, 5), floats(4), loss, 1)


@model
def image_transformer_3():
    network = stack(keras3, floats(2, 8, 8, 1), [L3.Conv2D(2, 3), L3.Flatten(), L3.Dense(2, "tanh")])

    def crop(x):
        centres = network(x) * 0.2 + 0.5
        boxes = tf.concat([centres - 0.3, centres + 0.3], 1)
        parts = tf.image.crop_and_resize(x, boxes, tf.range(tf.shape(x)[0]), [4, 4])
        return tf.image.sobel_edges(tf.image.per_image_standardization(parts))

    return program(crop, [network], 1, x=floats(2, 8, 8, 1))


@model
def linear_regression_posterior():
    def density(x, y, weights):
        joint = D.JointDistributionSequential([
            D.Sample(D.StudentT(3.0, 0.0, 1.0), 3), D.HalfCauchy(0.0, 1.0),
            lambda scale, w: D.Independent(D.Normal(tf.linalg.matvec(x, w), scale), 1)])
        return tfp.math.value_and_gradient(lambda w: joint.log_prob([w, 0.7, y]), weights)

    return program(density, x=floats(5, 3), y=floats(5), weights=floats(3))


@model
def topic_model():
    topics = tf.Variable(floats(3, 8))

    def bound(counts, mixture):
        posterior = D.Dirichlet(tf.nn.softplus(mixture))
        words = D.Multinomial(tf.reduce_sum(counts, -1), probs=posterior.mean() @ tf.nn.softmax(topics))
        return words.log_prob(counts) - D.kl_divergence(posterior, D.Dirichlet(tf.fill([3], 0.7)))

    return program(bound, [topics], 1, counts=ids(2, 8).astype(np.float32), mixture=floats(2, 3))


@model
def metropolis():
    def sample(start):
        kernel = tfp.mcmc.RandomWalkMetropolis(D.MultivariateNormalDiag([0.0, 1.0], [1.0, 2.0]).log_prob)
        return tfp.mcmc.sample_chain(3, start, kernel=kernel, trace_fn=None, seed=tf.constant([1, 2]))

    return program(sample, start=floats(4, 2))


@model
def generalized_linear():
    return program(lambda x, y: tfp.glm.fit(x, y, tfp.glm.Bernoulli(), maximum_iterations=3)[0], x=floats(12, 3),
                   y=(floats(12) > 0).astype(np.float32))


@model
def copula():
    def density(x):
        base = D.MultivariateNormalTriL(scale_tril=tfp.bijectors.FillScaleTriL()(x[0]))
        copied = D.TransformedDistribution(base, tfp.bijectors.NormalCDF())
        return copied.log_prob(tf.sigmoid(x[:, :2])), tfp.stats.percentile(x, 30.0, 0), tfp.stats.covariance(x)

    return program(density, x=floats(5, 3))
