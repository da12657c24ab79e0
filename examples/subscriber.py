#!/usr/bin/python3
"""Prints the grid's events. Usage: subscriber.py "$(souk prices --endpoint)" [TOPIC]"""
import sys
import msgpack
import zmq
socket = zmq.Context().socket(zmq.SUB)
socket.subscribe(sys.argv[2] if len(sys.argv) > 2 else "")
socket.connect(sys.argv[1])
for topic, payload in iter(socket.recv_multipart, None):
    print(topic.decode(), msgpack.unpackb(payload), flush=True)
