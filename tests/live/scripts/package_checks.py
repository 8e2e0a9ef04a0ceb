"""Tests of the jitscope package that need TensorFlow. They use unittest, since that Python may have no pytest."""
import gc
import random
import tempfile
import unittest

import keras
import numpy as np
import tensorflow as tf

import jitscope
from own_layers import Shrink

IMAGES, LABELS = np.ones((2, 4, 4, 1)), np.ones((2, 1))


def compiled_model(*layers):
    model = keras.Sequential([keras.layers.Conv2D(1, 1), *layers, keras.layers.Flatten(), keras.layers.Dense(1)])
    model.compile("adam", "mse", metrics=["mae"], jit_compile=False)
    return model


def blockers_of(report):
    return [(each.op, each.source.function) for each in report.blockers]


class PackageChecks(unittest.TestCase):
    def test_a_keras_model_gives_its_forward_pass_or_its_training_step(self):
        model = compiled_model(Shrink())
        self.assertEqual(blockers_of(jitscope.explain(model, IMAGES)), [("ResizeBicubic", "call")])
        for batch in ((IMAGES, LABELS), (IMAGES.tolist(), LABELS.tolist()),
                      (tf.data.Dataset.from_tensors((IMAGES, LABELS)),)):
            self.assertEqual(blockers_of(jitscope.explain(model, *batch)),
                             [("ResizeBicubic", "call"), ("ResizeBicubicGrad", "call")])

    def test_a_model_trains_as_though_it_had_not_been_explained(self):
        results = []
        for explains in (False, True):
            keras.utils.clear_session()
            keras.utils.set_random_seed(1)
            model = compiled_model(keras.layers.Dropout(0.5), keras.layers.BatchNormalization())
            if explains:
                self.assertTrue(jitscope.explain(model, IMAGES, LABELS).compiles)
                self.assertEqual((model.built, model.optimizer.built, model.weights), (False, False, []))
            history = model.fit(IMAGES, LABELS, epochs=2, verbose=0).history
            if explains:
                jitscope.explain(model, IMAGES, LABELS)
            values = [each.numpy().tolist() for each in model.variables + model.optimizer.variables]
            results.append((history, values, random.random(), keras.layers.Dense(1).name))
        self.assertEqual(*results)

    def test_a_function_is_neither_run_nor_left_traced(self):
        model, optimizer, count = keras.layers.Dense(1), keras.optimizers.Adam(), tf.Variable(0)
        forward = tf.function(lambda x: model(x))

        @tf.function
        def step(x, scale=1.0):
            count.assign_add(1)
            with tf.GradientTape() as tape:
                loss = tf.reduce_sum(forward(x)) * scale
            optimizer.apply(tape.gradient(loss, model.trainable_weights), model.trainable_weights)

        call = type(step).__call__
        jitscope.assert_compiles(step, np.ones((2, 3), np.float32), scale=2.0)
        self.assertEqual((int(count), model.built, optimizer.built), (0, False, False))
        self.assertEqual([each.experimental_get_tracing_count() for each in (step, forward)], [0, 0])
        self.assertIs(type(step).__call__, call)
        step(tf.ones([2, 3]))
        self.assertEqual(int(optimizer.iterations), 1)

    def test_an_assertion_covers_all_of_a_function_and_quotes_the_line(self):
        inner = tf.function(tf.tanh, jit_compile=True)

        def step(x):
            return tf.strings.as_string(inner(x))

        with self.assertRaisesRegex(AssertionError, r"package_checks.py:\d+: error.*\n +\d+ \| return tf.strings"):
            jitscope.assert_compiles(step, tf.TensorSpec([2]))
        self.assertEqual(blockers_of(jitscope.explain(step, tf.TensorSpec([2]))), [("AsString", "step")])

    def test_a_training_step_without_labels_gets_what_fit_gives_it(self):
        class Unsupervised(keras.Model):
            def train_step(self, images):
                return {"loss": tf.reduce_sum(tf.image.resize(images, (2, 2), "area"))}

        model = Unsupervised()
        model.compile("sgd", jit_compile=False)
        self.assertEqual(blockers_of(jitscope.explain(model, IMAGES, None)), [("ResizeArea", "train_step")])

    def test_the_values_of_the_call_settle_a_doubt(self):
        def step(x, n):
            return tf.cond(tf.reduce_sum(x) > 0, lambda: x, lambda: x + tf.ones([n, 4]))

        jitscope.assert_compiles(step, tf.ones([6, 4]), tf.constant(6))
        self.assertIs(jitscope.explain(step, tf.ones([6, 4]), tf.constant(5)).compiles, False)

    def test_a_string_that_is_never_read_is_a_blocker(self):
        report = jitscope.explain(lambda batch: batch["x"] * 2, {"x": tf.ones(2), "id": tf.constant(["a", "b"])})
        self.assertEqual([each.op for each in report.blockers], ["_Arg"])

    def test_a_concrete_function_knows_its_name_and_its_arguments(self):
        def label(x, digits):
            return tf.strings.as_string(x, digits)

        report = jitscope.explain(tf.function(label).get_concrete_function(tf.TensorSpec([2]), 3))
        self.assertEqual(str(report).splitlines()[0], "label: 1 blocker")

    def test_the_saved_trace_goes_with_its_report(self):
        report = jitscope.explain(lambda x: x * 2, tf.ones(2))
        path = report.path
        self.assertTrue(path.exists())
        del report
        gc.collect()
        self.assertFalse(path.exists())

    def test_bisect_uses_the_given_values(self):
        table = tf.Variable([1.0, 2.0])

        def pick(index):
            return tf.gather(table, index) * 2

        self.assertTrue(jitscope.bisect(pick, np.array([1])).agrees)
        differing = jitscope.bisect(pick, np.array([5]))
        self.assertEqual([each.op for each in differing.culprits], ["ResourceGather"])
        self.assertIn("package_checks.py", str(differing))

    def test_tune_gives_a_model_with_the_same_results(self):
        model = compiled_model()
        expected = model(IMAGES)
        best = jitscope.tune(model, IMAGES, budget=10)
        self.assertIn(best.answer, str(best))
        with tempfile.TemporaryDirectory() as folder:
            best.export(folder)
            loaded = tf.saved_model.load(folder)
            (result,) = loaded.signatures["serving_default"](x=tf.constant(IMAGES, tf.float32)).values()
        np.testing.assert_allclose(result, expected, rtol=1e-4)


if __name__ == "__main__":
    unittest.main()
