"""Saves the steps of a running script, and writes what happened as lines of JSON for the program to read."""
from __future__ import annotations

import dataclasses
import inspect
import itertools
import os
import shutil
import sys
import threading
import weakref
from typing import Any

import tensorflow as tf

from .calls import Call, Listener
from .events import Events
from .protos import Names, identifier
from .retraces import Arguments, Cause, arguments_of, causes_of
from .saving import save_step
from .steps import Step, is_taped, is_users_function, iterator_in, keras_step_of, ops_of, steps_in, taped_step
from .user_code import Frame, definition_of, users_line

# Later traces of a function are saved only if they have other ops or types.
MOST_SAVED_TRACES = 3
MOST_COMPARED_TRACES = 20
PLAIN_SPECS = (tf.TensorSpec, tf.RaggedTensorSpec, tf.SparseTensorSpec)


@dataclasses.dataclass(eq=False)
class History:
    """Of one function of the user's."""
    name: str
    source: Frame | None
    traces: int = 0
    arguments: list[Arguments] = dataclasses.field(default_factory=list)
    kinds: set[Any] = dataclasses.field(default_factory=set)
    runs: int = 0


@dataclasses.dataclass
class Known:
    """A concrete function that has been seen as an outermost call."""
    histories: list[History]
    # Where it was saved before it had been given any values.
    awaits_data: tuple[str, str] | None = None
    was_taped: bool = False


def kind_of(concrete: Any) -> Any:
    return frozenset(ops_of(concrete)), tuple((each.dtype, each.shape.rank) for each in concrete.graph.inputs)


class Recorder(Listener):
    def __init__(self, folder: str, events: Events, keeps_data: bool, stop_after: int) -> None:
        self._folder = folder
        self._events = events
        self._keeps_data = keeps_data
        self._stop_after = stop_after
        self._process = os.getpid()
        self._lock = threading.RLock()
        self._names = Names()
        self._known: weakref.WeakKeyDictionary[Any, Known] = weakref.WeakKeyDictionary()
        self._seen: weakref.WeakSet[Any] = weakref.WeakSet()
        self._by_function: weakref.WeakKeyDictionary[Any, History] = weakref.WeakKeyDictionary()
        self._by_place: dict[Any, History] = {}
        self._batches: weakref.WeakKeyDictionary[Call, Any] = weakref.WeakKeyDictionary()
        self._loops_with_batch: weakref.WeakSet[Any] = weakref.WeakSet()

    def starting(self, call: Call) -> None:
        """Keras reads its batch within the graph. So the first is read here, and handed on ahead of the others."""
        iterator = iterator_in(call) if self._keeps_data and call.is_outermost else None
        if not isinstance(iterator, tf.data.Iterator) or call.function in self._loops_with_batch:
            return
        is_plain = all(isinstance(spec, PLAIN_SPECS) for spec in tf.nest.flatten(iterator.element_spec))
        first = iterator.get_next_as_optional() if is_plain and keras_step_of(call.function) else None
        if first is None or not first.has_value():
            return
        self._loops_with_batch.add(call.function)
        batch = self._batches[call] = first.get_value()
        options = tf.data.Options()
        # Reading ahead would take batches away from later calls.
        options.autotune.enabled = options.experimental_optimization.inject_prefetch = False
        again = tf.data.Dataset.from_generator(lambda: itertools.chain([batch], iterator),
                                               output_signature=iterator.element_spec)
        call.args = (iter(again.with_options(options)), *call.args[1:])

    def traced(self, call: Call) -> None:
        if os.getpid() != self._process:
            return
        with self._lock:
            known = self._known.get(call.concrete)
            if known is None:
                known = self._known[call.concrete] = Known([])
                try:
                    self._record(call, known)
                except Exception as error:
                    # The script must go on as it would without us.
                    self._events.write("failure", name=call.concrete.graph.name, message=repr(error))
            elif known.awaits_data and call.is_run:
                (name, folder), known.awaits_data = known.awaits_data, None
                self._save(Step(name, call), folder, known.histories[0])
            if call.is_run and known.histories and not known.was_taped and is_taped(call):
                known.was_taped = True
                self._record_taped(call, known.histories[0])

    def _record_taped(self, call: Call, forward: History) -> None:
        try:
            step = taped_step(call)
        except Exception as error:
            self._events.write("failure", name=f"{forward.name}_gradient", message=repr(error))
            return
        if step is not None:
            history = History(self._names.new(identifier(step.name)), forward.source)
            self._save(step, history.name, history)

    def finished(self, call: Call) -> None:
        known = self._known.get(call.concrete)
        for history in known.histories if known else []:
            history.runs += 1
            if history.runs == self._stop_after:
                self._events.write("stop")
                sys.stdout.flush()
                sys.stderr.flush()
                # An exception would run the script's finally blocks, which may save a half-trained model.
                os._exit(0)

    def _record(self, call: Call, known: Known) -> None:
        for step in steps_in(call):
            history = self._history_of(step, call)
            if history not in known.histories:
                known.histories.append(history)
            if not self._note_trace(step.call, history):
                continue
            kind = kind_of(step.call.concrete)
            if history.traces > MOST_SAVED_TRACES and kind in history.kinds:
                continue
            history.kinds.add(kind)
            folder = history.name if history.traces == 1 else self._names.new(f"{history.name}_trace_{history.traces}")
            if call in self._batches:
                step = step._replace(call=with_batch(step.call, self._batches[call]))
            elif step.keras_model is not None and step.call is not call and iterator_in(call) is None:
                step = step._replace(call=with_batch(step.call, call.arguments or []))
            self._save(step, folder, history)
            if self._keeps_data and step.call is call and not call.is_run:
                known.awaits_data = (step.name, folder)
        if known.histories:
            for inner in call.within():
                if inner.concrete is not None and is_users_function(inner):
                    self._note_trace(inner, self._history_of(Step(inner.function._name, inner), inner))

    def _history_of(self, step: Step, outer: Call) -> History:
        # Keras 2's step is traced anew for each of its loops.
        is_made_here = step.keras_model is not None and not keras_step_of(step.call.function)
        function = outer.function if is_made_here else step.call.function
        if function is not None and function in self._by_function:
            return self._by_function[function]
        python = function.python_function if function is not None and step.keras_model is None else None
        definition = definition_of(python) if python is not None else None
        # A tf.function that is made again and again has the same code and the same caller each time.
        is_method = python is not None and inspect.ismethod(inspect.unwrap(python, stop=inspect.ismethod))
        place = (definition, users_line()) if definition and outer.is_outermost and not is_method else object()
        history = self._by_place.get(place)
        if history is None:
            source = definition if python is not None and is_users_function(step.call) else users_line()
            history = self._by_place[place] = History(self._names.new(identifier(step.name)), source)
        if function is not None:
            self._by_function[function] = history
        return history

    def _note_trace(self, call: Call, history: History) -> bool:
        """Gives whether it is a new one."""
        if call.concrete in self._seen:
            return False
        self._seen.add(call.concrete)
        arguments = arguments_of(call) if call.function is not None else {}
        if history.traces > 0:
            causes = causes_of(history.arguments, arguments)
            if not causes and call.function.experimental_get_tracing_count() <= 1:
                causes = [Cause("", "function", "", "")]
            if not causes and call.is_outermost:
                causes = [Cause("", "unknown", "", "")]
            if causes:
                self._events.write("retrace", function=history.name, source=history.source,
                                   causes=[cause._asdict() for cause in causes])
        history.traces += 1
        history.arguments = [*history.arguments[-MOST_COMPARED_TRACES:], arguments]
        return True

    def _save(self, step: Step, name: str, history: History) -> None:
        folder = os.path.join(self._folder, name)
        shutil.rmtree(folder, ignore_errors=True)
        try:
            has_data = save_step(step, folder, users_line(), self._keeps_data)
        except Exception as error:
            self._events.write("failure", name=name, message=repr(error))
        else:
            self._events.write("capture", name=name, function=history.name, source=history.source, has_data=has_data)


def with_batch(call: Call, batch: Any) -> Call:
    tensors = tf.nest.flatten(batch, expand_composites=True)
    fits = len(tensors) + len(call.captures) == len(call.concrete.graph.inputs)
    return dataclasses.replace(call, arguments=tensors) if fits else call
