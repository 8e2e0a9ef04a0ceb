import tensorflow as tf

from cases.variables import after
from recorder import FLOAT, MOVED, given, raw, some


def cases(s):
    lists(s)
    arrays(s)
    tables(s)


def lists(s):
    def stacked(c, handle, shape=-1):
        return raw("TensorListStack", handle, shape, element_dtype=c.dtype)

    def listed(c, *shape):
        return raw("TensorListFromTensor", c.resolve(some(*shape)), -1)

    def reserved(c, size, shape=-1):
        return raw("TensorListReserve", shape, size, element_dtype=c.dtype)

    @s.graph("TensorListSetItem", MOVED)
    def _(c):
        before = listed(c, 3, 2)
        changed = raw("TensorListSetItem", before, 1, c.resolve(some(2)))
        with after(changed):
            return [stacked(c, changed), stacked(c, before), raw("TensorListLength", changed)]

    @s.graph("TensorListGetItem_unset_elements_are_zeros")
    def _(c):
        handle = raw("TensorListSetItem",
                     reserved(c, 2, [-1]),
                     3,
                     c.resolve(some(2)),
                     resize_if_index_out_of_bounds=True)
        return [stacked(c, handle), raw("TensorListGetItem", handle, 0, -1, element_dtype=c.dtype),
                raw("TensorListGather", handle, [3, 1], -1, element_dtype=c.dtype),
                raw("TensorListElementShape", handle, shape_type=tf.int64),
                raw("TensorListElementShape", reserved(c, 0), shape_type=tf.int32), stacked(c, reserved(c, 0), [2])]

    @s.graph("TensorListPushBack")
    def _(c):
        handle = raw("EmptyTensorList", -1, 2, element_dtype=c.dtype)
        for size in (1, 3):
            handle = raw("TensorListPushBack", handle, c.resolve(some(size, 2)))
        rest, last = raw("TensorListPopBack", handle, -1, element_dtype=c.dtype)
        return [last, stacked(c, rest), raw("TensorListConcat", handle, element_dtype=c.dtype)]

    @s.graph("TensorListScatter")
    def _(c):
        rows = c.resolve(some(2, 3))
        return [stacked(c, handle, [3]) for handle in (
            raw("TensorListScatter", rows, [2, 0], -1), raw("TensorListScatterV2", rows, [2, 0], [3], 4),
            raw("TensorListScatterIntoExistingList", listed(c, 2, 3), rows, [2, 0]),
            raw("TensorListResize", listed(c, 2, 3), 3), raw("TensorListResize", listed(c, 2, 3), 1))]

    @s.graph("TensorListSplit")
    def _(c):
        handle = raw("TensorListResize", raw("TensorListSplit", c.resolve(some(5, 2)), [-1, 2], [2, 0, 3]), 4)
        return raw("TensorListConcatV2", handle, [-1, 2], [2, 0, 3, 1], element_dtype=c.dtype)

    @s.graph("AddN_of_lists")
    def _(c):
        return stacked(c, raw("AddN", [listed(c, 2, 2), raw("ZerosLike", listed(c, 2, 2)), reserved(c, 2)]))

    for method, fails, build in [
        ("GetItem_outside", "2 is not in [0, 2)",
         lambda c: raw("TensorListGetItem", listed(c, 2), 2, -1, element_dtype=c.dtype)),
        ("SetItem_outside", "2 is not in [0, 2)", lambda c: stacked(c, raw("TensorListSetItem", listed(c, 2), 2, 1.0))),
        ("SetItem_other_shape", "are float32 [2]",
         lambda c: stacked(c, raw("TensorListSetItem", reserved(c, 1, [2]), 0, c.resolve(some(3))))),
        ("Stack_unknown_shape", "not fully known", lambda c: stacked(c, reserved(c, 1))),
        ("PopBack_empty", "is empty", lambda c: raw("TensorListPopBack", reserved(c, 0), -1, element_dtype=c.dtype)[1]),
    ]:
        s.graph("TensorList" + method, fails=fails)(build)

    @s.graph("OptionalFromValue")
    def _(c):
        optional = raw("OptionalFromValue", [c.resolve(some(2)), tf.constant("a")])
        return [raw("OptionalGetValue", optional, output_types=[c.dtype, tf.string], output_shapes=[None, None]),
                raw("OptionalHasValue", optional), raw("OptionalHasValue", raw("OptionalNone"))]

    @s.graph("FakeParam")
    def _(c):
        return raw("Shape", raw("FakeParam", dtype=c.dtype, shape=[2, 3]))


def arrays(s):
    def read(c, handle, index, flow):
        return raw("TensorArrayReadV3", handle, index, flow, dtype=c.dtype)

    @s.graph("TensorArrayWriteV3", MOVED)
    def _(c):
        handle, flow = raw("TensorArrayV3", 1, dtype=c.dtype, dynamic_size=True, clear_after_read=False)
        flow = raw("TensorArrayScatterV3", handle, [2, 0], c.resolve(some(2, 2)), flow)
        flow = raw("TensorArrayWriteV3", handle, 1, c.resolve(some(2)), flow)
        results = [read(c, handle, 2, flow), raw("TensorArrayGatherV3", handle, [1, 0], flow, dtype=c.dtype),
                   raw("TensorArraySizeV3", handle, flow)]
        with after(results):
            return [results, raw("TensorArrayCloseV3", handle)]

    @s.graph("TensorArraySplitV3")
    def _(c):
        handle, flow = raw("TensorArrayV3", 2, dtype=c.dtype)
        flow = raw("TensorArraySplitV3", handle, c.resolve(some(3, 2)), [1, 2], flow)
        return raw("TensorArrayConcatV3", handle, flow, dtype=c.dtype)

    @s.graph("TensorArrayGradV3")
    def _(c):
        handle, flow = raw("TensorArrayV3", 2, dtype=c.dtype)
        flow = raw("TensorArrayScatterV3", handle, [0, 1], c.resolve(some(2, 3)), flow)
        gradient, flow = raw("TensorArrayGradV3", handle, flow, source="g")
        for _ in range(2):
            flow = raw("TensorArrayWriteV3", gradient, 0, c.resolve(some(3)), flow)
        return [read(c, gradient, 0, flow), read(c, gradient, 1, flow)]

    @s.graph("TensorArrayGradWithShape")
    def _(c):
        handle, flow = raw("TensorArrayV3", 2, dtype=c.dtype)
        flow = raw("TensorArrayScatterV3", handle, [0, 1], c.resolve(some(2, 3)), flow)
        gradient, flow = raw("TensorArrayGradWithShape", handle, flow, [2], source="g")
        flow = raw("TensorArrayWriteV3", gradient, 0, c.resolve(some(2, 3)), flow)
        return [read(c, gradient, 0, flow), read(c, gradient, 1, flow)]

    for name, indices, fails in (("twice", [0, 0], "written already"), ("outside", [1], "1 is not in [0, 1)")):
        @s.graph("TensorArrayWriteV3_" + name, fails=fails)
        def _(c):
            handle, flow = raw("TensorArrayV3", 1, dtype=c.dtype)
            for index in indices:
                flow = raw("TensorArrayWriteV3", handle, index, 1.0, flow)
            return flow

    @s.graph("StackV2")
    def _(c):
        handle = raw("StackV2", -1, elem_type=c.dtype)
        results = [raw("StackPushV2", handle, c.resolve(some(2)))]
        for add in (lambda: raw("StackPushV2", handle, c.resolve(some(3))),
                    *[lambda: raw("StackPopV2", handle, elem_type=c.dtype)] * 2, lambda: raw("StackCloseV2", handle)):
            with after(results[-1]):
                results.append(add())
        return results


def tables(s):
    def find(c, table, default):
        return raw("LookupTableFindV2", table, c.resolve(given([[3, 9], [1, 2]])), default)

    for op, fill in (("HashTableV2", "InitializeTableV2"), ("AnonymousHashTable", "LookupTableImportV2")):
        @s.graph(op, ["string", "int64", "int32"])
        def _(c):
            table = raw(op, key_dtype=c.dtype, value_dtype=tf.float32)
            with after(raw(fill, table, c.resolve(given([1, 2, 3])), c.resolve(given([0.5, 1.5, 2.5], "float32")))):
                return [find(c, table, -1.0), raw("LookupTableSizeV2", table)]

    @s.graph("HashTableV2_two_values", ["int64"], fails="two values for one key")
    def _(c):
        table = raw("HashTableV2", key_dtype=c.dtype, value_dtype=tf.string)
        return raw("InitializeTableV2", table, c.resolve(given([1, 1])), ["a", "b"])

    for op, shape in (("MutableHashTableV2", ()), ("AnonymousMutableHashTable", ()), ("MutableHashTableOfTensorsV2",
                                                                                      (2, ))):
        @s.graph(op, ["string", "int64"])
        def _(c):
            table = raw(op, key_dtype=c.dtype, value_dtype=tf.float32, **({"value_shape": shape} if shape else {}))
            with after(
                    raw("LookupTableInsertV2", table, c.resolve(given([1, 3, 3])),
                        c.resolve(some(3, *shape, dtype=FLOAT[0])))):
                removed = raw("LookupTableRemoveV2", table, c.resolve(given([1, 7])))
            with after(removed):
                return [find(c, table, tf.fill(list(shape) or tf.constant([], tf.int32), -1.0)),
                        raw("LookupTableExportV2", table, Tkeys=c.dtype, Tvalues=tf.float32)]
