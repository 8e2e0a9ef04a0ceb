import numpy as np
import tensorflow as tf

from recorder import FLOAT, FLOATS, INDICES, INF, NAN, TYPE, given, raw, some

WORDS = ["  Two  Words ", "", "a,b,,c,", "Straße ÉTÉ", " \t"]


def cases(s):
    def op(name, *inputs, **attrs):
        s.op(name, *inputs, types=["string"], **attrs)

    for name in ("StringLower", "StringUpper"):
        op(name, WORDS)
        op(name, WORDS, encoding="utf-8", case="unicode")
    op("StringStrip", WORDS)
    zeros = given(np.array([b"a\0", b"\0", b"A\0b \0\0", b" \0 ", b"a"], object))
    for name, rest, attrs in (("StringLength", (), {}), ("StringLower", (), {}), ("StringStrip", (), {}),
                              ("StringUpper", (), {"encoding": "utf-8"}), ("AsString", (), {}), ("Unique", (), {}),
                              ("StaticRegexReplace", (), {"pattern": "a", "rewrite": "b\0"}),
                              ("StringSplit", (b"\0",), {}), ("Add", (b"\0",), {}),
                              ("Equal", (b"a",), {}), ("StringSplitV2", ("",), {}), ("ReduceJoin", (0,), {}),
                              ("Substr", (1, 9), {}), ("StringToHashBucketFast", (), {"num_buckets": 999}),
                              ("StaticRegexFullMatch", (), {"pattern": "a"})):
        op(name, zeros, *rest, case="zero_bytes", **attrs)
    for unit in ("BYTE", "UTF8_CHAR"):
        op("StringLength", WORDS, unit=unit, case=unit)
        op("Substr", [["Straße"], ["été là"]], [1, -3, 6], [4, 9, -1], unit=unit, case=unit)
    op("Substr", ["ab"], 3, 1, case="outside", fails="out of range")
    op("StringJoin", (zeros, zeros), separator="\0", case="zero_bytes")
    op("StringFormat", (zeros,), template="%s", summarize=9, case="zero_bytes")
    op("AsString", zeros, width=4, case="zero_bytes_padded")
    op("StringJoin", (WORDS, "x", WORDS), separator="-")
    op("ReduceJoin", some(2, 3, 2), [2, 0], separator="|", keep_dims=True)
    op("ReduceJoin", some(2, 0), -1, case="empty")
    for name, delimiter, skips in (("spaces", " ,", True), ("empty_pieces", " ,", False), ("bytes", "", True)):
        op("StringSplit", WORDS, delimiter, skip_empty=skips, case=name)
    for name, separator, limit in (("spaces", "", -1), ("commas", ",", -1), ("long", ",,", -1), ("one_space", "", 1),
                                   ("two_spaces", "", 2), ("two_commas", ",", 2)):
        op("StringSplitV2", WORDS, separator, maxsplit=limit, case=name)
    op("StringToHashBucketFast", ["x" * n for n in (0, 3, 7, 16, 30, 60, 200)], num_buckets=2 ** 40 + 1)
    op("StaticRegexReplace", WORDS, pattern=r"(\w)\b", rewrite=r"<\1>")
    op("RegexReplace", WORDS, "[ ,]", "_", replace_global=False)
    op("RegexReplace", WORDS, "(", "", case="invalid", fails="is invalid")
    op("StaticRegexFullMatch", WORDS, pattern=r"\s*")
    op("RegexFullMatch", WORDS, "a.*")
    numbers(s)
    examples(s)
    checks(s)


def numbers(s):
    s.op("AsString", some(4), types=FLOATS + ["int8", "int32", "int64", "uint64", "bool", "string"])
    extremes = given([-1.5, 1e-7, 12345678, INF, NAN])
    for name, attrs in (("scientific", {"scientific": True, "precision": 2}), ("shortest", {"shortest": True}),
                        ("zeros", {"width": 9, "fill": "0", "precision": 1}), ("left", {"width": 12, "fill": "-"}),
                        ("signed", {"fill": "+"})):
        s.op("AsString", extremes, case=name, types=FLOAT, **attrs)
    s.op("StringToNumber", ["12", " 7 ", "+3"], out_type=TYPE, types=INDICES + ["uint32", "uint64", "float64"])
    s.op("StringToNumber", ["-1.5e3", "inf", "nan", ".5"], case="floats", types=FLOAT)
    s.op("StringToNumber", given(np.array([b"1\0"], object), "string"), out_type=TYPE, case="zero_byte",
         types=["int32", "float32", "float64"], fails="is not a number")
    s.op("StringToNumber", ["1.5"], out_type=TYPE, case="invalid", types=["int32"], fails="'1.5' is not a number")
    for order in (True, False):
        s.op("DecodeRaw", [b"0123abcd", b"ABCD4567"], out_type=TYPE, little_endian=order, case=f"little_{order}",
             types=["uint8", "int16", "float32", "complex64"])
    s.op("StringFormat", (some(), some(3, 5), "a", ["b\n"]),
         template="%s; %s; %s %s.",
         summarize=1,
         types=["float32", "int32"])


def examples(s):
    def record(**features):
        lists = {key: tf.train.Feature(**{kind: {"value": values}}) for key, values in features.items()
                 for kind in [{"f": "float_list", "i": "int64_list", "s": "bytes_list"}[key[0]]]}
        return tf.train.Example(features=tf.train.Features(feature=lists)).SerializeToString(deterministic=True)

    records = [record(f=[1.5, 2], i=[-1, 300, 5], s=[b"a"]), record(), record(f=[3, 4], i=[7], s=[b"", b"bc"])]
    defaults = (given([9, 8], "float32"), np.int64(-4))
    none = given(np.array([], object))
    s.op("ParseExample", records, none, ("s", "i"), ("f", "i2"), defaults, sparse_types=[tf.string, tf.int64],
         dense_shapes=[[2], []], types=["string"])
    for name, value in (("batch", records), ("single", records[0])):
        s.op("ParseExampleV2", value, none, ["s"], ["f", "i"], ["s2"], defaults, num_sparse=1, case=name,
             sparse_types=[tf.string], ragged_value_types=[tf.string], ragged_split_types=[tf.int32],
             dense_shapes=[[2], [None]], types=["string"])
    s.op("ParseExampleV2",
         records,
         none,
         none,
         none, ["i"], (),
         num_sparse=0,
         sparse_types=[],
         ragged_value_types=[tf.int64],
         ragged_split_types=[tf.int64],
         dense_shapes=[],
         case="ragged",
         types=["string"])
    for name, value, fails in (("missing", records, "'f' is missing"), ("damaged", [b"\x0a\x7f"],
                                                                        "not a tf.train.Example")):
        s.op("ParseExample", value, none, (), ("f",), (np.float32([]),), sparse_types=[], dense_shapes=[[2]],
             case=name, types=["string"], fails=fails)


def checks(s):
    s.op("Assert", True, (some(2),), types=FLOAT)
    s.op("Assert", False, ("too big", given([1, 2, 3, 4])), case="false", types=FLOAT, fails="[too big] [1 2 3...]")
    for op in ("CheckNumerics", "CheckNumericsV2"):
        s.op(op, some(3), message="m", types=FLOATS)
    s.op("CheckNumerics",
         given([1, NAN, INF]),
         message="m",
         case="both",
         types=FLOATS,
         fails="m : Tensor had Inf and NaN")
    s.op("Print", some(2), (some(1),), first_n=1, types=FLOAT)
    s.op("PrintV2", "text", types=["string"])

    @s.graph("ToBool", ["float32", "int32", "bool"])
    def _(c):
        return [raw("ToBool", c.resolve(given(value))) for value in (0, 1, [0], [])] + [raw("ToBool", "")]
