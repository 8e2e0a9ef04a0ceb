"""The first batch of the hunt."""
from hunt.building import (ENCODER, TRANSLATOR, VISION, WORDS, chain, class_loss, floats, hugging_face, ids, keras2,
                           keras3, np, pretrained_class, program, registry, square_loss, stack, text, tf, tfp, training)

BUILDERS, model = registry()
L2, L3, D = keras2.layers, keras3.layers, tfp.distributions


@model
def t5():
    return hugging_face("TFT5ForConditionalGeneration", dict(**text(), decoder_input_ids=ids(2, 4)), 2,
                        vocab_size=WORDS, d_model=32, d_kv=16, d_ff=48, num_layers=1, num_heads=2)


@model
def bart():
    return hugging_face("TFBartForConditionalGeneration", dict(**text(), decoder_input_ids=ids(2, 4)), 1, **TRANSLATOR)


@model
def albert():
    return hugging_face("TFAlbertForMaskedLM", text(), 2, **ENCODER, embedding_size=16)


@model
def deberta_v2():
    return hugging_face("TFDebertaV2ForTokenClassification", text(), 1, **ENCODER, relative_attention=True,
                        pos_att_type=["p2c", "c2p"], position_buckets=8)


@model
def xlnet():
    return hugging_face("TFXLNetLMHeadModel", text(), vocab_size=WORDS, d_model=32, n_layer=2, n_head=2, d_inner=48)


@model
def gptj():
    return hugging_face("TFGPTJForCausalLM", text(), 2, vocab_size=WORDS, n_embd=32, n_layer=2, n_head=2, rotary_dim=8,
                        n_positions=16)


@model
def mobilebert():
    return hugging_face("TFMobileBertForQuestionAnswering", text(), **ENCODER, embedding_size=16,
                        intra_bottleneck_size=16, num_feedforward_networks=2)


@model
def convnext():
    return hugging_face("TFConvNextForImageClassification", dict(pixel_values=floats(2, 3, 32, 32)), 1, num_stages=2,
                        hidden_sizes=[8, 16], depths=[1, 1])


@model
def segformer():
    return hugging_face("TFSegformerForSemanticSegmentation", dict(pixel_values=floats(2, 3, 32, 32)), 1,
                        num_encoder_blocks=2, depths=[1, 1], sr_ratios=[2, 1], hidden_sizes=[8, 16],
                        patch_sizes=[7, 3], strides=[4, 2], num_attention_heads=[1, 2], mlp_ratios=[2, 2],
                        decoder_hidden_size=16)


@model
def wav2vec2():
    return hugging_face("TFWav2Vec2ForCTC", dict(input_values=floats(2, 400)), **ENCODER, conv_dim=[8, 8],
                        conv_stride=[4, 2], conv_kernel=[8, 3], num_conv_pos_embeddings=8,
                        num_conv_pos_embedding_groups=1)


@model
def clip():
    return hugging_face("TFCLIPModel", dict(**text(), pixel_values=floats(2, 3, 16, 16)), 1, text_config=ENCODER,
                        vision_config=VISION, projection_dim=16)


@model
def opt_sampling():
    inputs = dict(input_ids=ids(2, 5), attention_mask=np.ones((2, 5), np.int32))
    network = pretrained_class("TFOPTForCausalLM", inputs, vocab_size=WORDS, hidden_size=32, num_hidden_layers=1,
                               ffn_dim=48, num_attention_heads=2, word_embed_proj_dim=32, max_position_embeddings=16)
    return program(lambda **tensors: network.generate(**tensors, max_new_tokens=4, do_sample=True, top_k=5,
                                                      seed=[1, 2]), [network], **inputs)


@model
def roberta_training():
    network = pretrained_class("TFRobertaForSequenceClassification", text(), **ENCODER, hidden_dropout_prob=0.0,
                               attention_probs_dropout_prob=0.0)
    return training(network, keras2.optimizers.Adam(jit_compile=False), ids(4, 8), ids(4, low=0, high=2),
                    lambda y, result: class_loss(y, result.logits), 1)


@model
def stacked_lstm_2():
    return chain(keras2, floats(2, 6, 4), L2.LSTM(8, return_sequences=True), L2.LSTM(8), L2.Dense(2), shape=(None, 4))


@model
def lstm_training_2():
    x = ids(4, 6)
    network = stack(keras2, x, [L2.Embedding(WORDS, 8), L2.LSTM(8), L2.Dense(3)])
    return training(network, keras2.optimizers.RMSprop(jit_compile=False), x, ids(4, low=0, high=3))


@model
def conv_lstm_2():
    return chain(keras2, floats(2, 3, 8, 8, 2), L2.ConvLSTM2D(4, 3, padding="same", return_sequences=True),
                 L2.BatchNormalization(), L2.Conv3D(1, 3, padding="same", activation="sigmoid"))


@model
def wavenet_2():
    def block(rate):
        def apply(x):
            gates = [L2.Conv1D(8, 2, dilation_rate=rate, padding="causal", activation=name)(x)
                     for name in ("tanh", "sigmoid")]
            return L2.Add()([x, L2.Conv1D(8, 1)(L2.Multiply()(gates))])
        return apply

    return chain(keras2, floats(2, 16, 1), L2.Conv1D(8, 1), block(1), block(2), block(4), L2.ReLU(), L2.Conv1D(4, 1))


@model
def densenet_2():
    def grow(x):
        return L2.Concatenate()([x, L2.Conv2D(4, 3, padding="same", use_bias=False)(
            L2.ReLU()(L2.BatchNormalization()(x)))])

    return chain(keras2, floats(2, 16, 16, 3), L2.ZeroPadding2D(1), L2.Conv2D(8, 3), grow, grow, L2.AveragePooling2D(),
                 grow, L2.GlobalMaxPooling2D(), L2.Dense(5, "softmax"))


@model
def generator_2():
    return chain(keras2, floats(2, 8), L2.Dense(64), L2.BatchNormalization(), L2.LeakyReLU(), L2.Reshape((2, 2, 16)),
                 L2.Conv2DTranspose(8, 4, 2, "same"), L2.GroupNormalization(-1), L2.LeakyReLU(),
                 L2.Conv2DTranspose(3, 4, 2, "same", activation="tanh"))


@model
def mixer_3():
    def block(x):
        y = L3.Permute((2, 1))(L3.LayerNormalization()(x))
        x = x + L3.Permute((2, 1))(L3.Dense(16)(L3.Dense(24, "gelu")(y)))
        return x + L3.Dense(12)(L3.Dense(24, "gelu")(L3.LayerNormalization()(x)))

    return chain(keras3, floats(2, 16, 16, 3), L3.Conv2D(12, 4, 4), L3.Reshape((16, 12)), block, block,
                 L3.GlobalAveragePooling1D(), L3.Dense(4))


@model
def diffusion_block_3():
    def block(x):
        y = L3.Conv2D(8, 3, padding="same")(L3.Activation("silu")(L3.GroupNormalization(4)(x)))
        return x + L3.Conv2D(8, 3, padding="same")(L3.Activation("silu")(L3.GroupNormalization(4)(y)))

    return chain(keras3, floats(2, 8, 8, 3), L3.Conv2D(8, 3, padding="same"), block,
                 lambda x: x + L3.MultiHeadAttention(2, 4)(x, x), block, L3.Conv2D(3, 1))


@model
def video_3():
    return chain(keras3, floats(2, 4, 8, 8, 3), L3.Conv3D(4, 3, padding="same", activation="relu"), L3.MaxPooling3D(),
                 L3.TimeDistributed(L3.Flatten()), L3.LSTM(8), L3.Dense(3, "softmax"))


@model
def autoencoder_training_3():
    x = floats(4, 8, 8, 1)
    network = stack(keras3, x, [L3.Conv2D(4, 3, 2, "same", activation="elu"), L3.Flatten(), L3.Dense(6),
                                L3.Dense(64, "relu"), L3.Reshape((4, 4, 4)), L3.Conv2DTranspose(1, 3, 2, "same")])
    return training(network, keras3.optimizers.Nadam(), x, x, square_loss, 1)


@model
def gru_training_3():
    x = floats(4, 5, 3)
    network = stack(keras3, x, [L3.GRU(8, return_sequences=True), L3.Dense(3)])
    return training(network, keras3.optimizers.Lion(), x, ids(4, 5, low=0, high=3), open_axes=1)


@model
def gradient_penalty_3():
    x = floats(4, 8, 8, 1)
    critic = stack(keras3, x, [L3.Conv2D(4, 3, 2), L3.LeakyReLU(), L3.Flatten(), L3.Dense(1)])

    def loss(y, score):
        with tf.GradientTape() as tape:
            tape.watch(y)
            other = critic(y)
        slope = tf.norm(tf.reshape(tape.gradient(other, y), [4, -1]), axis=1)
        return tf.reduce_mean(score - other) + 10 * tf.reduce_mean((slope - 1) ** 2)

    return training(critic, keras3.optimizers.Adam(), x, floats(4, 8, 8, 1), loss)


@model
def mel_front_end():
    network = stack(keras3, floats(2, 7, 8), [L3.SeparableConv1D(8, 3, activation="relu"), L3.Flatten(), L3.Dense(3)])

    def serve(wave):
        power = tf.abs(tf.signal.stft(wave, 64, 32)) ** 2
        mel = tf.tensordot(power, tf.signal.linear_to_mel_weight_matrix(8, 33), 1)
        return network(tf.math.log(mel + 1e-6))

    return program(serve, [network], 1, wave=floats(2, 256))


@model
def graph_network():
    layers = [L2.Dense(8, "relu") for _ in range(3)]
    for layer in layers:
        layer.build([None, 8])

    def serve(nodes, edges):
        for layer in layers:
            messages = layer(tf.gather(nodes, edges[:, 0]) - tf.gather(nodes, edges[:, 1]))
            nodes += tf.math.unsorted_segment_mean(messages, edges[:, 1], tf.shape(nodes)[0])
        return tf.math.l2_normalize(nodes, -1)

    return program(serve, layers, 1, nodes=floats(6, 8), edges=ids(10, 2, low=0, high=6))


@model
def mixture_density():
    head = stack(keras2, floats(2, 4), [L2.Dense(16, "tanh"), L2.Dense(9)])

    def serve(x, y):
        logits, means, scales = tf.split(head(x), 3, -1)
        mixture = D.MixtureSameFamily(D.Categorical(logits), D.Normal(means, tf.nn.softplus(scales)))
        return mixture.log_prob(y), mixture.mean(), mixture.variance()

    return program(serve, [head], 1, x=floats(5, 4), y=floats(5))


@model
def kalman_filter():
    def serve(series):
        noise = D.MultivariateNormalDiag(scale_diag=[0.3, 0.2])
        system = D.LinearGaussianStateSpaceModel(6, [[1.0, 1.0], [0.0, 1.0]], noise, [[1.0, 0.0]],
                                                 D.MultivariateNormalDiag(scale_diag=[0.5]), noise)
        return system.log_prob(series)

    return program(serve, series=floats(6, 1))


@model
def hidden_markov():
    moves = tf.Variable(floats(3, 3))

    def serve(series):
        chain = D.HiddenMarkovModel(D.Categorical([0.0, 0.1, 0.2]), D.Categorical(moves),
                                    D.Normal([-1.0, 0.0, 1.0], 0.5), 7)
        return chain.log_prob(series), chain.posterior_mode(series)

    return program(serve, [moves], series=floats(7))
