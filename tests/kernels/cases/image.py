from recorder import FLOAT, FLOATS, TYPE, Typed, given, some

PIXELS = ["float32", "float64", "float16", "uint8", "int32"]
CONVENTIONS = {"": {}, "corners": {"align_corners": True}, "centres": {"half_pixel_centers": True}}


def fixed(values):
    """Not fed, and so without the variants with NaN, whose place in an image C++ does not define."""
    return Typed(lambda c: c.array(values, "float32"))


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

    # TensorFlow crashes on a box of NaN, so these are not fed.
    boxes = [[0.1, 0.2, 0.8, 0.9], [0.9, 1.3, -0.2, 0.1], [0, 0, 1, 1]]
    crops = some(3, 3, 2, 2, dtype="float32")
    for method in ("bilinear", "nearest"):
        s.op("CropAndResizeGradImage", crops, boxes, [1, 0, 1], [2, 4, 5, 2], T=TYPE, method=method, case=method,
             types=FLOAT)
    s.op("CropAndResizeGradBoxes", crops, some(2, 4, 5, 2), boxes, [1, 0, 1], types=["float32", "uint8"], floor=16)
    s.op("CropAndResizeGradBoxes", some(3, 1, 1, 2), some(2, 4, 5, 2), boxes, [1, 0, 1], case="one_pixel", types=FLOAT)
    colours(s)
    whole_pixels(s)
    for padding, strides, rates, size in (("SAME", [1, 2, 1, 1], [1, 1, 1, 1], (2, 5)),
                                          ("VALID", [1, 1, 1, 1], [1, 1, 2, 1], (3, 1))):
        window = {"padding": padding, "strides": strides, "rates": rates, "case": padding, "types": ["float32",
                                                                                                     "int32"]}
        s.op("Dilation2D", some(1, 4, 5, 2), some(2, 3, 2), **window)
        for op in ("Dilation2DBackpropInput", "Dilation2DBackpropFilter"):
            s.op(op, some(1, 4, 5, 2), some(2, 3, 2), some(1, *size, 2), **window)


def colours(s):
    pixels = some(2, 4, 5, 3, low=0, high=1)
    s.op("RGBToHSV", pixels, types=FLOATS)
    s.op("RGBToHSV", given([[0, 0, 0], [0.5, 0.5, 0.5], [1, 1, 0], [-1, -2, -3]]), case="edges", types=FLOAT)
    s.op("RGBToHSV", some(2, 2), case="no_colours", types=FLOAT, fails="three channels")
    s.op("HSVToRGB", pixels, types=FLOATS)
    for name, amount in (("down", -0.7), ("up", 0.4)):
        s.op("AdjustHue", some(1, 4, 5, 3), amount, case=name, types=FLOAT)
        s.op("AdjustSaturation", pixels, 1 + amount, case=name, types=FLOAT)
    s.op("AdjustContrastv2", pixels, 1.5, types=FLOAT)
    s.op("HistogramFixedWidth", some(4, 9), Typed(lambda c: c.array([-3, 2])), 4, types=["float32", "int32"])


def whole_pixels(s):
    for op in ("ExtractGlimpse", "ExtractGlimpseV2"):
        for normalized in (True, False):
            offsets = [[0.1, -0.3], [0.9, 0.55], [-0.8, 1.7]] if normalized else [[1, 0.5], [-2.5, 3], [4, -9]]
            for centered in (True, False):
                s.op(op, some(3, 5, 6, 2, dtype="float32"), [3, 2], fixed(offsets), centered=centered,
                     normalized=normalized, noise="zero", uniform_noise=False, case=f"{normalized}_{centered}",
                     types=FLOAT)
    # Noise stays within the values of the image.
    for noise in ("uniform", "gaussian"):
        s.op("ExtractGlimpseV2", fixed([[[[2], [2]], [[2], [2]]]]), [3, 4], fixed([[0.5, 0]]), noise=noise,
             uniform_noise=False, case=noise, types=FLOAT)
    boxes = fixed([[[0.1, 0.2, 0.8, 0.9], [-0.5, 0.3, 0.5, 1.5], [0.9, 0, 0.1, 1], [2, 2, 3, 3]] * 3] * 2)
    for depth in (1, 3, 4):
        s.op("DrawBoundingBoxes", some(2, 7, 6, depth), boxes, case=f"depth_{depth}", types=["float32", "float16"])
    stripes = fixed([[[row / 11, 0, row / 11, 1] for row in range(12)]])
    s.op("DrawBoundingBoxes", some(1, 23, 1, 3), stripes, case="every_colour", types=FLOAT)
    s.op("DrawBoundingBoxesV2", some(2, 7, 6, 3), boxes, fixed([[1, 2, 3, 4], [5, 6, 7, 8]]), types=FLOAT)
    s.op("DrawBoundingBoxesV2", some(2, 7, 6, 1), boxes, fixed([[3], [5]]), case="grey", types=FLOAT)
    s.op("DrawBoundingBoxes", some(2, 7, 6, 2), boxes, case="two_channels", types=FLOAT, fails="1, 3 or 4 channels")
