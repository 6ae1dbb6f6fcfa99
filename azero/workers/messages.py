"""How a task travels to another process, and how its result or its error comes back.

Classes that the worker cannot import, as a notebook's, travel by value. They come back by
reference: cloudpickle would otherwise replace the methods of the user's class with the worker's
copies, which no longer see the notebook's variables.
"""

import io
import marshal
import pickle
import weakref
from dataclasses import dataclass
from types import CodeType
from typing import Any

import cloudpickle

from azero.base.errors import OUT_OF_MEMORY, AzeroError, InputError, WorkerError, is_out_of_memory
from azero.base.plugins import adopt_targets, load_target, local_targets, own_code_error
from azero.base.user_code import describe

_SENT: weakref.WeakValueDictionary[int, type] = weakref.WeakValueDictionary()


@dataclass(frozen=True)
class Message:
    """A pickled task. Its arrays are not copied until it is sent, so tasks share their weights."""

    task: bytes
    arrays: list[pickle.PickleBuffer]
    targets: bytes
    """The classes that the task names by a `_target_` that the worker cannot import."""
    classes: bytes
    """All classes that travel by value, by their ids in the sending process."""
    arguments: tuple[Any, ...] = ()
    """For a task that takes some. They hold nothing of the user's, and so need no such care."""


def pack(task: object) -> Message:
    arrays: list[pickle.PickleBuffer] = []
    classes: dict[int, type] = {}
    try:
        pickled = _Outward(classes, buffer_callback=arrays.append).dumps(task)
        named = {name: load_target(name) for name in local_targets() if name.encode() in pickled}
        targets = _Outward(classes).dumps(named)
    except (pickle.PicklingError, AttributeError, TypeError, ValueError, RuntimeError) as error:
        raise _unsendable("a job to", error) from error
    _SENT.update(classes)
    return Message(pickled, arrays, targets, _Outward({}).dumps(classes))


def opened(message: Message) -> Any:
    """Undo `pack`, in the other process."""
    adopt_targets(pickle.loads(message.targets))
    return pickle.loads(message.task, buffers=message.arrays)


def answer(message: Message) -> bytes:
    """Run a task, in the worker. Return its result or its error, pickled."""
    try:
        classes = pickle.loads(message.classes)
        result = opened(message)(*message.arguments)
    except (Exception, SystemExit) as error:
        return cloudpickle.dumps((None, worded(error)))
    try:
        return _Homeward(classes).dumps((result, None))
    except Exception as error:
        return pickle.dumps((None, _unsendable("a result back from", error)))


def unpack(answered: bytes) -> Any:
    """Return the result in an `answer`, or raise its error."""
    result, error = pickle.loads(answered)
    if error:
        raise error
    return result


def worded(error: BaseException) -> Exception:
    """Return what another process should raise in place of an error here."""
    if isinstance(error, AzeroError):
        return error
    if is_out_of_memory(error):
        return AzeroError(OUT_OF_MEMORY)
    return own_code_error(error) or RuntimeError(f"a job failed:{WorkerError.of(error)}")


def _unsendable(what: str, error: Exception) -> InputError:
    return InputError(
        f"cannot send {what} the workers: {describe(error)}. Keep open files, locks and the like "
        "out of your classes and the variables that they use, or use workers=1."
    )


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, classes: dict[int, type], **options: Any) -> None:
        self._file = io.BytesIO()
        self._classes = classes
        super().__init__(self._file, **options)

    def dumps(self, value: object) -> bytes:
        self.dump(value)
        return self._file.getvalue()


class _Outward(_Pickler):
    """Notes each class that it pickles by value."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # cloudpickle drops the file's name, which errors need
            return marshal.loads, (marshal.dumps(value),)
        reduced = super().reducer_override(value)
        if isinstance(value, type) and reduced is not NotImplemented:
            self._classes[id(value)] = value
        return reduced


class _Homeward(_Pickler):
    """Pickles the classes that came by value as references to their originals."""

    def reducer_override(self, value: Any) -> Any:
        for key, copy in self._classes.items():
            if value is copy:
                return _original, (key,)
        return super().reducer_override(value)


def _original(key: int) -> type:
    return _SENT[key]
