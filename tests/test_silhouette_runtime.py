import subprocess
import sys

# It needs a process that has never run a network.
FIRST_CALLS = """
import sys, threading
from importlib.resources import files
import numpy as np
from hullguard.perception.inference import Network, read_model

shape, callers = (1, 32, 32, 3), 8
network = Network(read_model(files("hullguard.perception.silhouettes") / "person.onnx"), shape, callers)
together = threading.Barrier(callers)
sys.setswitchinterval(1e-6)

def call():
    together.wait()
    sys.stdout.write(str(len(network(np.zeros(shape, np.uint8)))))

for _ in range(callers):
    threading.Thread(target=call).start()
"""


def test_threads_may_make_their_first_calls_at_once():
    result = subprocess.run([sys.executable, "-c", FIRST_CALLS], capture_output=True, text=True, timeout=60)
    assert result.stdout == "1" * 8, result.stderr
