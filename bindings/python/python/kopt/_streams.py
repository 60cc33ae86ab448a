"""Chooses a launch's stream, and finds the others that it must be ordered with."""

# `CU_STREAM_LEGACY`. The protocols for arrays have it in place of 0.
DEFAULT_STREAM = 1


def handle_of(stream: object) -> int | None:
    """The `CUstream` of any library's stream."""
    if protocol := getattr(stream, "__cuda_stream__", None):
        stream = (protocol() if callable(protocol) else protocol)[1]
    # PyTorch's attribute, and CuPy's.
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    return (handle or DEFAULT_STREAM) if isinstance(handle, int) and 0 <= handle < 1 << 64 else None


class Streams:
    """What one call's arrays say of streams. It keeps what they lent alive until the call returns."""

    __slots__ = ("_given", "_handles", "_has_unordered", "lent")

    def __init__(self, given: int | None) -> None:
        self._given = given
        self._handles = [] if given is None else [given]
        self._has_unordered = False
        self.lent: list[object] = []

    def add_current(self, handle: int) -> None:
        """An array's library queues its work here. A caller who gives a stream does the ordering, as in PyTorch."""
        if self._given is None:
            self.add_pending(handle)

    def add_pending(self, handle: int) -> None:
        """An array has work on this stream that the launch must follow."""
        handle = handle or DEFAULT_STREAM
        if handle not in self._handles:
            self._handles.append(handle)

    def add_unordered(self) -> None:
        """An array's owner cannot be made to wait, and might read or free it too early. So the call itself waits."""
        self._has_unordered = self._given is None

    @property
    def own(self) -> int:
        """The launch's stream: the one that was given, or else the first array's."""
        return self._handles[0] if self._handles else DEFAULT_STREAM

    def order(self) -> tuple[int, list[int], bool] | None:
        """The launch's stream, the others, and whether the host waits. It is None if nothing has said anything."""
        return (self.own, self._handles[1:], self._has_unordered) if self._handles or self._has_unordered else None
