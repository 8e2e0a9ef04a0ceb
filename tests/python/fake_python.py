#!/usr/bin/env python3
"""Answers as a Python with TensorFlow would, and adds a line to $FAKE_PYTHON_LOG each time.

Every Keras file and every capture becomes the same small SavedModel. A file that has "Lambda" in it needs trust, and
one with "Edits" has its custom objects changed meanwhile. Each argument of a script is the name of a function that it
traces, or "crash" or "hang".
"""
import json
import os
import shutil
import sys
import time
from pathlib import Path

MODEL = Path(__file__).resolve().parents[1] / "runtime/fixtures/keras"
_, _, module, events, request_file, subject, *arguments = sys.argv
request = json.loads(Path(request_file).read_text())


def tell(event, **fields):
    with open(events, "a") as file:
        print(json.dumps({"event": event, **fields}), file=file)


with open(os.environ.get("FAKE_PYTHON_LOG", os.devnull), "a") as log:
    print(json.dumps([subject, *arguments]), file=log)
tell("start")
if module == "keras_main":
    if b"Lambda" in Path(subject).read_bytes() and not request["is_trusted"]:
        tell("needs_trust", message="the Lambda layer 'double'")
        sys.exit(1)
    if b"Edits" in Path(subject).read_bytes():
        Path(request["custom_objects"][0]).write_text("edited = True")
    shutil.copytree(MODEL, request["folder"])
    tell("converted", saved_by="2.4.0", read_by="3.9.0", depends_on=[__file__, *request["custom_objects"]])
    sys.exit()

tell("tensorflow", version="2.19.1")
print("what the script prints", flush=True)
for word in arguments:
    if word == "crash":
        os.abort()
    elif word == "hang":
        print("hanging", flush=True)
        time.sleep(3600)
    elif word.isidentifier():
        shutil.copytree(MODEL, Path(request["folder"], word))
        tell("capture", name=word, function=word, source=[subject, 1, word], has_data=False)
