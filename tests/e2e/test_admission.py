"""Only admitted keys are heard."""
import base64

import msgpack
import zmq
from zmq.utils.monitor import recv_monitor_message

from harness import HOLD, PATIENCE, GridTest, shell
from raw_client import REQUEST, call, dealer

HANDSHAKE_ENDS = (zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_HANDSHAKE_FAILED_AUTH |
                  zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL | zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL)


class Admission(GridTest):
    def setUp(self):
        super().setUp()
        self.home = self.node("home", "--listen", "127.0.0.1:0")
        self.job = self.home.submit(*shell(HOLD))
        self.await_start(self.job)
        sealed = base64.urlsafe_b64decode(self.home.text("invite").removeprefix("souk1-") + "==")
        (self.key, _, self.endpoint, _), self.invited = msgpack.unpackb(msgpack.unpackb(sealed)[0])[:2]
        self.context = zmq.Context()
        self.addCleanup(self.context.destroy, linger=0)

    def send_cancel(self, secret):
        """Returns the socket, and whether its handshake succeeded."""
        peer = dealer(self.context, self.key, secret)
        monitor = peer.get_monitor_socket(HANDSHAKE_ENDS)
        peer.connect(self.endpoint.decode())
        peer.send(call("Cancel", REQUEST, serial=self.job), zmq.DONTWAIT)
        self.assertTrue(monitor.poll(PATIENCE * 1000))
        event = recv_monitor_message(monitor)["event"]
        peer.disable_monitor()
        monitor.close()
        self.addCleanup(peer.close, linger=0)
        return peer, event == zmq.EVENT_HANDSHAKE_SUCCEEDED

    def test_a_peer_without_an_admitted_key_gets_nothing_and_changes_nothing(self):
        peers, admitted = zip(*map(self.send_cancel, [None, zmq.curve_keypair()[1], self.invited]))
        self.assertEqual(admitted, (False, False, True), "an invitation's key may connect, but only to join")
        self.release()
        self.home.souk("wait", self.job)
        self.assertEqual([peer.poll(0) for peer in peers], [0, 0, 0])
        self.assertEqual(self.home.states(), {"home": "up"})

    def test_the_same_message_under_an_admitted_key_is_obeyed(self):
        peer, _ = self.send_cancel((self.home.directory / "node.key").read_bytes().strip())
        self.assertTrue(peer.poll(PATIENCE * 1000))
        self.assertEqual(self.home.json("status", self.job)["state"], "cancelled")
