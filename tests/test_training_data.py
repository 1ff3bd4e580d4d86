"""The parts of training that need no PyTorch: photos, model-made labels and scores."""

import numpy as np
import pytest

from training.covers import Crop, drape, hide_behind_bar
from training.label import label_folder, mask_from
from training.layers import FULL_WIDTHS, multiplications_per_pixel
from training.photos import PERSON, UNKNOWN, Photo, find_photos, write_photo
from training.tally import Tally


def standing_person() -> Crop:
    person = np.zeros((96, 96), np.uint8)
    person[10:90, 30:60] = 255
    return Crop(np.dstack([person, 0 * person, 0 * person]), person, np.full_like(person, 255))


def test_the_splits_share_no_photo_and_model_labels_are_never_scored(tmp_path):
    crop = standing_person()
    for number in range(100):
        for role in ("labelled", "model-labelled"):
            write_photo(tmp_path / "source" / role / f"{number}.jpg", crop.rgb, crop.person)
    train, validation, held_out = (set(find_photos(tmp_path, split)) for split in ("train", "validation", "held-out"))
    assert len(train) + len(validation) + len(held_out) == len(train | validation | held_out) == 200
    assert {photo.role for photo in validation | held_out} == {"labelled"}


def test_bad_photo_folders_are_named(tmp_path):
    with pytest.raises(SystemExit, match="no train photos"):
        find_photos(tmp_path, "train")
    crop, path = standing_person(), tmp_path / "source/labelled/a.jpg"
    write_photo(path, crop.rgb, None)
    with pytest.raises(SystemExit, match=r"a\.png: missing"):
        Photo(path).read()
    write_photo(path, crop.rgb, crop.person[:50])
    with pytest.raises(SystemExit, match="its mask is"):
        Photo(path).read()


def test_a_person_the_model_missed_is_not_labelled_as_background():
    probabilities = np.zeros((2, 100, 100), np.float32)
    probabilities[:, 10:90, 10:30] = 0.9
    probabilities[0, 95:, :] = 0.9
    mask = mask_from(probabilities, boxes=np.array([[0.1, 0.1, 0.3, 0.9], [0.6, 0.1, 0.8, 0.9]]))
    assert (mask[50, 20], mask[50, 70], mask[50, 45], mask[97, 50]) == (PERSON, UNKNOWN, 0, 0)
    assert mask_from(probabilities, boxes=None)[97, 50] == UNKNOWN


def test_labelling_keeps_only_photos_with_someone_in_them(tmp_path):
    crop = standing_person()
    write_photo(tmp_path / "room/unlabelled/someone.jpg", crop.rgb, None)
    write_photo(tmp_path / "room/unlabelled/nobody.jpg", 0 * crop.rgb, None)
    label_folder(tmp_path, lambda rgb, side: rgb[..., 0] / np.float32(255))
    (photo,) = find_photos(tmp_path, "train")
    assert np.mean(photo.read()[1] == crop.person) > 0.95


def test_bars_hide_a_person_and_cloth_does_not():
    crop, rng = standing_person(), np.random.default_rng(0)
    hidden = [hide_behind_bar(rng, crop, 0 * crop.rgb).person for _ in range(10)]
    assert all((person <= crop.person).all() for person in hidden)
    assert any(person.sum() < crop.person.sum() for person in hidden)
    draped = drape(rng, crop)
    assert (draped.person >= crop.person).all()
    assert np.mean((draped.rgb != crop.rgb).any(axis=2)[crop.person > 0]) > 0.3


def test_scores_leave_out_unknown_pixels():
    scores = Tally(threshold=0.5)
    scores.add(np.float32([[0.75, 0.75, 0.75, 0.0, 0.0, 1.0]]), np.uint8([[PERSON, PERSON, 0, PERSON, 0, UNKNOWN]]))
    assert (scores.iou(), scores.recall(), scores.marked_share()) == (2 / 4, 2 / 3, 3 / 5)
    assert scores.calibration_error() == pytest.approx(0.75 - 2 / 3)


def test_the_full_network_costs_about_as_much_as_resnet18():
    resnet18 = 1.814e9 / 224**2
    assert 0.9 * resnet18 < multiplications_per_pixel(FULL_WIDTHS) < 1.1 * resnet18
