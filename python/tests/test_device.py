"""`device`, on whatever this machine has. The kernels have their tests in crates/cuda."""

from pathlib import Path

import pytest

import prefrank

BPR = {"model": "mf", "validation": "none", "factors": 8, "epochs": 40}


def test_the_cpu_is_the_default_and_a_misspelt_device_is_refused(events):
    model = prefrank.fit(events, device="cpu", **BPR)
    lists = list(model.recommend(device="cpu").rows())
    assert lists == list(prefrank.fit(events, **BPR).recommend().rows())
    for call in (model.recommend, lambda **options: prefrank.fit(events, **options)):
        with pytest.raises(prefrank.UsageError, match="cuda"):
            call(device="gpu")


def test_cuda_works_or_says_what_is_missing(events, model):
    if Path("/dev/nvidiactl").exists():
        fitted = prefrank.fit(events, device="cuda", **BPR)
        assert list(fitted.recommend(device="cuda").rows()) == list(fitted.recommend().rows())
        return
    for call in (model.recommend, lambda **options: prefrank.fit(events, **options)):
        with pytest.raises(prefrank.DeviceError, match="NVIDIA"):
            call(device="cuda")
