"""Speaks the wire format to a test's node, as a client that someone wrote for themselves would."""
import functools

import msgpack
import zmq

from harness import PATIENCE

CONTAINER, PROCESSES, MEMBERSHIP, BACKUPS = 1, 3, 5, 7
REQUEST, RESOURCE, DESK, CENSUS, TELLER = 17, 18, 21, 23, 27


def type_code(name):
    return functools.reduce(lambda code, byte: (code ^ byte) * 16777619 % 2**32, name.encode(), 2166136261)


def call(message, kind, fields=(), serial=0):
    """For an agent of the node that is called. It claims to come from that same agent."""
    address = [0, [kind, 0, int(serial), 0]]
    return msgpack.packb([1, [address, address, type_code(message), msgpack.packb(fields), 0]]) + b"C"


def dealer(context, node_key, secret):
    peer = context.socket(zmq.DEALER)
    if secret:
        peer.curve_serverkey, peer.curve_secretkey = node_key, secret
        peer.curve_publickey = zmq.curve_public(secret)
    return peer


class RawClient:
    """Uses the key of a client that has logged in."""

    def __init__(self, test, user):
        kept = msgpack.unpackb((user.directory / "login.key").read_bytes())
        (_, secret), _, (node_key, _, endpoint, _) = kept[:3]
        self.test = test
        context = zmq.Context()
        self.peer = dealer(context, node_key, secret)
        test.addCleanup(context.destroy, linger=0)
        test.addCleanup(self.peer.close, linger=0)
        self.peer.connect(endpoint.decode())

    def expect(self, answer, message, kind, fields=(), serial=0):
        """Returns the fields of the answer, which must be of that type."""
        self.peer.send(call(message, kind, fields, serial))
        self.test.assertTrue(self.peer.poll(PATIENCE * 1000), message)
        code, body = msgpack.unpackb(self.peer.recv()[:-1])[1][2:4]
        self.test.assertEqual(code, type_code(answer), f"{message} was answered by {body!r}")
        return msgpack.unpackb(body)

    def refusal(self, *question, **keywords):
        return self.expect("Refusal", *question, **keywords)[1].decode()
