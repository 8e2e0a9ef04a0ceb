from recorder import FLOAT, FLOATS, given, some

PIXELS = ["float32", "float64", "float16", "uint8", "int32"]
CONVENTIONS = {"": {}, "corners": {"align_corners": True}, "centres": {"half_pixel_centers": True}}


def floats(values):
    return given(values, "float32")


def cases(s):
    for name, attrs in CONVENTIONS.items():
        for op in ("Bilinear", "Bicubic", "NearestNeighbor") + (() if name == "centres" else ("Area",)):
            s.op(f"Resize{op}", some(2, 3, 7, 1), [7, 3], case=name, types=FLOAT if name else PIXELS, **attrs)
        gradient = some(1, 7, 3, 2, dtype="float32")
        for op in ("Bilinear", "Bicubic"):
            s.op(f"Resize{op}Grad", gradient, some(1, 3, 7, 2), case=name, types=FLOAT, **attrs)
        s.op("ResizeNearestNeighborGrad", some(1, 7, 3, 2), [3, 7], case=name, types=FLOATS, **attrs)
    s.op("ResizeBilinear", some(1, 3, 1, 2), [1, 2], align_corners=True, case="one_pixel", types=FLOAT)
    s.op("ResizeBilinear", some(1, 3, 3, 1), [0, 2], case="no_pixels", types=FLOAT, fails="cannot resize")
    for kernel in ("lanczos1", "lanczos3", "lanczos5", "gaussian", "box", "triangle", "keyscubic", "mitchellcubic"):
        s.op("ScaleAndTranslate", some(1, 3, 8, 1), [6, 3], floats([1.7, 0.4]), floats([0.8, -0.1]), kernel_type=kernel,
             antialias=kernel != "lanczos5", case=kernel, types=FLOAT)
    s.op("ScaleAndTranslateGrad", some(1, 6, 3, 1), some(1, 3, 8, 1), floats([2, 0.4]), floats([0, 0]), types=FLOAT)

    boxes = floats([[0.1, 0.2, 0.8, 0.9], [0.9, 1.3, -0.2, 0.1], [0, 0, 1, 1]])
    for method in ("bilinear", "nearest"):
        s.op("CropAndResize", some(2, 4, 5, 2), boxes, [1, 0, 1], [3, 2], method=method, extrapolation_value=9,
             case=method, types=PIXELS)
    s.op("CropAndResize", some(2, 4, 5, 1), boxes, [1, 0, 1], [1, 1], case="one_pixel", types=FLOAT)
    s.op("CropAndResize", some(2, 4, 5, 1), boxes, [1, 2, 1], [2, 2], case="outside", types=FLOAT, fails="box index 2")
    transform = floats([[1.9, 0.4, -4.3, -0.7, 2.1, 0.2, 0.01, 0.02]])
    for mode in ("CONSTANT", "NEAREST", "WRAP", "REFLECT"):
        s.op("ImageProjectiveTransformV3", some(2, 3, 4, 1), transform, [4, 6], floats(9), interpolation="BILINEAR",
             fill_mode=mode, case=mode, types=FLOAT)
    s.op("ImageProjectiveTransformV2", some(1, 3, 4, 2), transform, [3, 5], interpolation="NEAREST", types=PIXELS)
