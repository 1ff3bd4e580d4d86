"""Recordings in a shared folder, and stored files with a flipped bit or a cut anywhere."""

import io
import json
import os
import shutil
import struct
import time
import tracemalloc
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from mcap.reader import make_reader
from mcap.writer import Writer

from hullguard import HullguardError, Room
from hullguard.io.json_lines import to_json
from hullguard.io.recording.file import RecordingFile
from hullguard.io.recording.recorder import Recorder
from hullguard.io.recording.replay import Replay, newest_recording
from hullguard.io.ros.types import deserialize, serialize
from hullguard.perception.health.store import BaselineFile
from hullguard.room.calibration.formats import read_calibration
from hullguard.room.link_settings import RecordSettings

STORED = Path(__file__).parent / "stored" / "0.2.0"


def named(folder, day):
    return folder / f"hullguard-202001{day:02}T000000.000000Z.mcap"


def flipped(data, bit):
    damaged = bytearray(data)
    damaged[bit // 8] ^= 1 << bit % 8
    return damaged


@pytest.fixture(scope="module")
def small():
    """A room without meshes, and a cycle that can begin a file."""
    replay = Replay(STORED / "recording.mcap")
    room = replace(
        replay.room, obstacles=(), robots=(), settings=replay.room.settings.model_copy(update={"robots": ()})
    )
    return room, replace(next(iter(replay)), observations=[], joints={}, state={})


def test_any_flipped_bit_or_cut_gives_the_first_maps_and_says_so(small, tmp_path, caplog):
    (room, cycle), path = small, tmp_path / "a.mcap"
    file = RecordingFile(path, room, cycle, pictures=False)
    for number in range(3):
        file.write(replace(cycle, occupancy=replace(cycle.occupancy, time_s=number * 0.01)))
        file.flush()
    file.close()
    data, whole, rng = path.read_bytes(), [to_json(its.occupancy) for its in Replay(path)], np.random.default_rng(0)
    chunk = make_reader(io.BytesIO(data)).get_summary().chunk_indexes[1]
    start, end = chunk.chunk_start_offset, chunk.chunk_start_offset + chunk.chunk_length
    assert struct.unpack_from("<BQ", data, start) == (6, chunk.chunk_length - 9)
    # Both opcodes whole, each byte of what frames a chunk and its zstd header, and then anywhere.
    bits = [8 * at + bit for at in (start, end) for bit in range(8)]
    bits += [8 * at + rng.integers(8) for at in (*range(start, start + 62), *range(end, end + 15))]
    bits += list(rng.integers(8 * len(data), size=30))
    counts = set()
    tracemalloc.start()
    try:
        for damaged in [flipped(data, bit) for bit in bits] + [
            data[:n] for n in (0, *rng.integers(len(data), size=20))
        ]:
            path.write_bytes(damaged)
            caplog.clear()
            tracemalloc.reset_peak()
            try:
                found = [to_json(its.occupancy) for its in Replay(path)]
            except HullguardError as error:
                assert "cut off or damaged" in str(error)
                continue
            assert found == whole[: len(found)]
            assert found == whole or "cut off or damaged" in caplog.text
            assert tracemalloc.get_traced_memory()[1] < 50e6
            counts.add(len(found))
    finally:
        tracemalloc.stop()
    assert counts >= {1, 2, 3}


def test_a_damaged_baseline_is_as_stored_or_is_refused(tmp_path):
    camera, data = read_calibration(STORED / "calibration.toml")[0], (STORED / "baselines/cam1.npz").read_bytes()
    whole, refused = BaselineFile(STORED, camera).load(), 0
    (tmp_path / "baselines").mkdir()
    rng = np.random.default_rng(0)
    for bit in (*rng.integers(8 * len(data), size=60), *rng.integers(8 * (len(data) - 300), 8 * len(data), 200)):
        (tmp_path / "baselines/cam1.npz").write_bytes(flipped(data, bit))
        try:
            found = BaselineFile(tmp_path, camera).load()
        except HullguardError as error:
            assert "cam1.npz: can't be read as" in str(error)
            refused += 1
        else:
            np.testing.assert_array_equal(found.thumbnail.grey, whole.thumbnail.grey)
    assert refused > 100


def test_pruning_spares_what_is_being_written_and_what_a_user_saved(small, tmp_path):
    room, cycle = small
    busy = RecordingFile(named(tmp_path, 1), room, cycle, pictures=False)
    busy.write(cycle)
    busy.flush()
    named(tmp_path, 2).touch()  # another guard has only just opened it
    saved = [tmp_path / "incident.mcap", tmp_path / f"{named(tmp_path, 3).stem} copy.mcap"]
    for path in (*saved, named(tmp_path, 3), named(tmp_path, 4)):
        path.write_bytes(bytes(300_000))

    def record():
        recorder = Recorder(room, RecordSettings(folder=tmp_path, file_mb=0.1, total_mb=0.2))
        recorder.offer(cycle)
        recorder.close()
        return [day for day in (1, 2, 3, 4) if named(tmp_path, day).exists()]

    assert record() == [1, 2, 4]
    busy.close()
    assert len(list(Replay(named(tmp_path, 1)))) == 1
    assert record() == [2]
    assert all(path.exists() for path in saved)


def test_the_newest_recording_is_not_chosen_by_the_alphabet(tmp_path):
    for age, name in enumerate(["before.mcap", "incident.mcap"]):
        os.utime(shutil.copy(STORED / "recording.mcap", tmp_path / name), (time.time() - 60 * age,) * 2)
    assert newest_recording(tmp_path).name == "before.mcap"
    for day in (2, 1):
        shutil.copy(STORED / "recording.mcap", named(tmp_path, day))
    named(tmp_path, 3).touch()
    (tmp_path / "incident.mcap").touch()
    assert newest_recording(tmp_path) == named(tmp_path, 2)


def rewritten(path, changes):
    """The stored recording, as if its room file had said something else."""
    with (STORED / "recording.mcap").open("rb") as source, path.open("wb") as file:
        writer = Writer(file)
        writer.start()
        for schema, channel, record in make_reader(source).iter_messages(log_time_order=False):
            message = deserialize(record.data, schema.name)
            for key, (old, new) in product(vars(message), changes.items()):
                if isinstance(text := getattr(message, key), str):
                    setattr(message, key, text.replace(old, new))
            number = writer.register_channel(channel.topic, "cdr", writer.register_schema(schema.name, "ros2msg", b""))
            writer.add_message(number, 0, serialize(message), 0)
        writer.finish()
    return Replay(path)


def test_a_recording_of_a_live_vote_still_opens(tmp_path):
    replay = rewritten(tmp_path / "b.mcap", {'"method": "fusion"': '"method": "vote"', '"live": false': '"live": true'})
    assert (replay.room.settings.method, replay.room.live, len(list(replay))) == ("vote", True, 4)
    with pytest.raises(HullguardError, match="forgets"):
        Room(**vars(replay.room) | {"replayed": False})


def test_names_in_a_recording_stay_text(tmp_path):
    replay = rewritten(tmp_path / "a.mcap", {'"scanner"': json.dumps("arm\x1b[2J\nFaults   none")})
    cycles = list(replay)
    assert list(cycles[0].occupancy.verdicts) == [replay.room.robots[0].name] == [r"arm\x1b[2J\nFaults   none"]
    assert len(cycles) == 4
