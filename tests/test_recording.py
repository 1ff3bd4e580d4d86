"""The black box and `hullguard replay`."""

import errno
import json
import logging
import signal
import subprocess
import time
from itertools import islice

import pytest
from mcap.exceptions import EndOfFile
from mcap.reader import NonSeekingReader, make_reader
from rigs import command, hullguard
from rosbags.highlevel import AnyReader

from hullguard import HullguardError, Room, run
from hullguard.cli.run import DEMO_ROOM
from hullguard.io.json_lines import to_json
from hullguard.io.recording import recorder
from hullguard.io.recording.file import RecordingFile
from hullguard.io.recording.replay import Replay
from hullguard.runtime.runner import Runner


def files_in(folder):
    return sorted(folder.glob("*.mcap"))


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """Sixty maps of the demo in several files, with commands between them, and a stretch in which all are lost."""
    folder = tmp_path_factory.mktemp("recordings")
    runner, lines = Runner(Room.load(DEMO_ROOM, record={"folder": folder, "file_mb": 0.35})), []
    observe = runner.guard.observe
    runner.guard.observe = lambda frames, joints: observe(frames[: 1 if 30 <= len(lines) < 36 else 4], joints)
    cycles = iter(runner)
    for cycle in islice(cycles, 60):
        lines.append(to_json(cycle.occupancy))
        if len(lines) == 8:
            runner.guard.attach("scanner", "filter", "tube_head", [[-0.3, -0.3, -0.6], [0.3, 0.3, -0.3]])
        if len(lines) == 45:
            runner.guard.confirm_empty("a test")
    cycles.close()
    return files_in(folder), lines


def test_a_replay_shows_what_was_recorded(recorded):
    files, lines = recorded
    assert len(files) >= 3
    assert [to_json(cycle.occupancy) for file in files for cycle in Replay(file)] == lines


def test_each_file_alone_computes_to_the_same_verdicts(recorded):
    files, lines = recorded
    replays = [Replay(file, compute=True) for file in files]
    assert [to_json(cycle.occupancy) for replay in replays for cycle in replay] == lines
    assert not any(replay.differences for replay in replays)


def test_it_is_a_ros_bag_without_pictures_that_ends_with_a_stop(recorded):
    last = recorded[0][-1]
    with AnyReader([last]) as bag:
        found = {topic.topic: bag.deserialize(data, topic.msgtype) for topic, _, data in bag.messages()}
    assert found["/hullguard/keep_out"].width > 1000
    assert found["/hullguard/cameras/cam1/mask"].encoding == "mono8"
    assert not [topic for topic in found if "picture" in topic]
    assert json.loads(found["/hullguard/step"].occupancy)["verdicts"]["scanner"]["action"] == "stop"
    assert last.stat().st_mode & 0o077 == 0
    with last.open("rb") as file:
        assert make_reader(file).get_header().profile == "ros2"


def test_the_command_shows_and_computes(recorded, tmp_path):
    result = hullguard("replay", recorded[0][0], "--compute", "--json", "--frames", 3, "--video", tmp_path / "a.mp4")
    assert result.stdout.splitlines() == recorded[1][:3]
    assert (tmp_path / "a.mp4").stat().st_size > 10_000
    assert recorded[0][-1].name in hullguard("replay", recorded[0][0].parent, "--frames", 1).stderr
    assert "is not a Hullguard recording" in hullguard("replay", DEMO_ROOM / "cam1.mp4").stderr


def test_pictures_only_when_asked_and_files_under_the_cap(tmp_path):
    (tmp_path / "mine.mcap").write_bytes(b"x" * 10**6)
    room = Room.load(DEMO_ROOM, record={"folder": tmp_path, "pictures": True, "file_mb": 0.5, "total_mb": 3})
    maps = run(room)
    assert len(list(islice(maps, 40))) == 40
    maps.close()
    ours = files_in(tmp_path)[:-1]
    assert (tmp_path / "mine.mcap").exists()
    assert sum(path.stat().st_size for path in ours) < 3.5e6
    cycles = list(Replay(ours[0]))
    assert cycles[0].occupancy.time_s > 0
    assert cycles[0].frames[0].picture.shape == (540, 960, 3)


def test_a_kill_loses_at_most_the_last_second(tmp_path):
    arguments = command("run", DEMO_ROOM, "--json", "--record", tmp_path)
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
        first = [process.stdout.readline() for _ in range(5)]
        time.sleep(1.0)
        process.send_signal(signal.SIGKILL)
    (path,) = files_in(tmp_path)
    steps = []
    with path.open("rb") as file, pytest.raises(EndOfFile):
        steps += NonSeekingReader(file).iter_messages(["/hullguard/step"], log_time_order=False)
    assert len(steps) >= len(first)
    assert [to_json(cycle.occupancy) + "\n" for cycle in islice(Replay(path, compute=True), 5)] == first


def test_a_full_disk_does_not_stop_the_guard(tmp_path, monkeypatch, caplog):
    write, calls = RecordingFile.write, []

    def fails_for_a_while(file, cycle):
        calls.append(cycle)
        if 4 <= len(calls) <= 5:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(file, cycle)

    monkeypatch.setattr(RecordingFile, "write", fails_for_a_while)
    monkeypatch.setattr(recorder, "RETRY_S", 0.0)
    maps = run(Room.load(DEMO_ROOM, record={"folder": tmp_path}))
    with caplog.at_level(logging.ERROR, "hullguard"):
        assert len(list(islice(maps, 25))) == 25
        maps.close()
    assert caplog.text.count("No space left") == 1
    resumed = Replay(files_in(tmp_path)[-1], compute=True)
    assert list(resumed)[-1].occupancy.time_s == 2.4
    assert not resumed.differences


def test_a_missing_recording_is_named(tmp_path):
    with pytest.raises(HullguardError, match=r"gone\.mcap"):
        Replay(tmp_path / "gone.mcap")
