from recorder import INDICES, SIGNED, given


def cases(s):
    s.op("_TensorToHashBucketFast", given([[0, 7], [-128, 127]]), types=SIGNED, num_buckets=999)
    for source, target in (("NHWC", "NCHW"), ("NCDHW", "NDHWC")):
        formats = {"src_format": source, "dst_format": target, "types": INDICES}
        rank = len(source)
        s.op("DataFormatDimMap", given([[0, 1, 2], [3, -1, -rank]]), case=source, **formats)
        s.op("DataFormatVecPermute", given(list(range(5, 5 + rank))), case=source, **formats)
        s.op("DataFormatVecPermute", given([[i, 10 * i] for i in range(rank)]), case=f"{source}_pairs", **formats)
