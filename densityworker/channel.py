"""Messages between the judge and a worker: a line of JSON each, and never a pickle."""

from typing import IO, Any

from densitykit.checking import codec

MAX_MESSAGE_BYTES = 16 * 2**20


def encode(**message: Any) -> bytes:
    return codec.dumps(message).encode() + b"\n"


class Channel:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self.incoming = incoming
        self.outgoing = outgoing

    def send(self, **message: Any) -> None:
        self.send_encoded(encode(**message))

    def send_encoded(self, line: bytes) -> None:
        self.outgoing.write(line)
        self.outgoing.flush()

    def receive(self) -> dict[str, Any]:
        """Raises EOFError if the other side is gone, or sent anything but a message."""
        line = self.incoming.readline(MAX_MESSAGE_BYTES)
        try:
            message = codec.loads(line)
        except Exception as error:  # the other side may be anyone's code
            raise EOFError from error
        if not isinstance(message, dict):
            raise EOFError
        return message
